import pytest

from mammetry_workers import jobs
from mammetry_workers.errors import NotFound, Unavailable
from mammetry_workers.jobs import protocol, removal, running, tables
from mammetry_workers.runners import drain
from tests.jobs.helpers import backdate, empty_trash, rows, search, send, stored
from tests.support.stack import small_film

DAY = 86400


def test_deleting_removes_the_files_and_the_film_with_its_last_job(any_service):
    one, other = send(any_service), send(any_service, request=search(top=3))
    drain(any_service)
    jobs.delete(any_service, one.id)
    assert not any(one.id in key for key in stored(any_service))
    jobs.open_film(any_service, other.film).close()
    jobs.delete(any_service, other.id)
    assert stored(any_service) == rows(any_service, tables.films) == []
    with pytest.raises(NotFound):
        jobs.delete(any_service, other.id)


def test_a_film_sent_again_after_deletion_survives_the_old_trash(any_service):
    jobs.delete(any_service, send(any_service).id)
    again = send(any_service)
    empty_trash(any_service)
    drain(any_service)
    assert jobs.get(any_service, again.id).state == "succeeded"
    assert rows(any_service, tables.trash) == []


def test_a_running_job_can_be_deleted(any_service):
    job = send(any_service)
    held = protocol.claim(any_service, "matching")
    jobs.delete(any_service, job.id)
    running.run(any_service, held)
    assert stored(any_service) == []


def test_files_that_the_store_could_not_remove_go_later(service, monkeypatch):
    def down(_):
        raise Unavailable("store_unavailable", "It is down.")

    job = send(service)
    drain(service)
    with monkeypatch.context() as outage:
        outage.setattr(service.store, "remove", down)
        jobs.delete(service, job.id)
    assert stored(service)
    empty_trash(service)
    assert stored(service) == []


def test_purging_a_film_takes_every_job_that_used_it(any_service):
    own, kept = send(any_service, 1), send(any_service, 2)
    searched = send(any_service, 2, others=[own.film])
    drain(any_service)
    assert sorted(jobs.purge(any_service, own.film)) == sorted([own.id, searched.id])
    assert [job.id for job in jobs.page(any_service).items] == [kept.id]
    assert all(kept.id in key or kept.film in key for key in stored(any_service))


@pytest.mark.parametrize(
    ("periods", "left"),
    [
        ({}, ["queued", "rejected", "succeeded"]),
        ({"retention_days": 11}, ["queued", "rejected", "succeeded"]),
        ({"retention_days": 9}, ["queued"]),
        ({"rejected_retention_days": 1}, ["queued", "succeeded"]),
    ],
)
def test_retention_takes_only_finished_jobs_past_their_period(any_service, periods, left):
    send(any_service, 1), send(any_service, b"junk")
    drain(any_service)
    send(any_service, 2)
    backdate(any_service, tables.jobs, "created_at", "finished_at", seconds=10 * DAY)
    any_service.settings = any_service.settings.model_copy(update=periods)
    removal.expire(any_service)
    assert [job.state for job in jobs.page(any_service).items] == left
    assert len(any_service.store.keys("films")) == len(left)


def test_a_staged_film_goes_unless_a_job_used_it(any_service):
    used, _ = (jobs.stage_film(any_service, jobs.Upload(small_film(seed))) for seed in (1, 2))
    jobs.submit(any_service, used, search())
    removal.expire(any_service)
    assert len(rows(any_service, tables.films)) == 2
    backdate(any_service, tables.films, "staged_until")
    removal.expire(any_service)
    empty_trash(any_service)
    assert [used in key for key in stored(any_service)] == [True]
