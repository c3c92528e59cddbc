"""The job table's rules, a step at a time, on both databases."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mammetry_workers import jobs
from mammetry_workers.errors import Conflict, Unavailable
from mammetry_workers.jobs import protocol, running, sweep, tables
from mammetry_workers.runners import drain
from mammetry_workers.service import Service
from tests.jobs.helpers import backdate, rows, send, stored
from tests.support.fixtures import settings_from


def claim(service):
    return protocol.claim(service, "matching")


def lose_leases(service):
    backdate(service, tables.tasks, "due_at")
    sweep.reclaim(service)


def test_each_task_is_claimed_once(any_service):
    sent = {send(any_service, seed).id for seed in range(12)}
    with ThreadPoolExecutor(6) as pool:
        claims = list(pool.map(claim, [any_service] * 18))
    assert sorted(each.job for each in claims if each) == sorted(sent)
    assert protocol.claim(any_service, "scoring") is None


def test_a_live_lease_is_left_alone_and_an_expired_one_goes_to_the_front(any_service):
    first, _ = send(any_service, 1), send(any_service, 2)
    held = claim(any_service)
    backdate(any_service, tables.tasks, "due_at")
    assert protocol.renew(any_service, held)
    sweep.reclaim(any_service)
    assert jobs.get(any_service, first.id).state == "running"
    lose_leases(any_service)
    assert jobs.get(any_service, first.id).state == "queued"
    assert not protocol.renew(any_service, held)
    assert claim(any_service).job == first.id


@pytest.mark.parametrize("stale_first", [True, False])
def test_a_worker_that_lost_its_lease_changes_nothing(any_service, stale_first):
    job = send(any_service)
    stale = claim(any_service)
    lose_leases(any_service)
    fresh = claim(any_service)
    for each in (stale, fresh) if stale_first else (fresh, stale):
        running.run(any_service, each)
    assert {key.rpartition("/")[0] for key in any_service.store.keys("jobs")} == {fresh.folder}
    assert jobs.result(any_service, job.id)["status"] == "matched"
    assert [outcome.count for outcome in jobs.statistics(any_service).outcomes] == [1]


def test_three_crashes_fail_a_job_and_a_retry_starts_afresh(any_service):
    job = send(any_service)
    claims = []
    while held := claim(any_service):
        claims.append(held)
        lose_leases(any_service)
    failed = jobs.get(any_service, job.id)
    assert (len(claims), failed.state, failed.error.code) == (3, "failed", "crashed")
    with pytest.raises(Conflict, match="died 3 times"):
        jobs.result(any_service, job.id)
    assert jobs.retry(any_service, job.id).error is None
    again = claim(any_service)
    assert not protocol.renew(any_service, claims[0])  # though both are a first attempt
    running.run(any_service, again)
    assert jobs.get(any_service, job.id).state == "succeeded"


def test_a_store_outage_is_not_a_crash(service, monkeypatch):
    monkeypatch.setattr(running.time, "sleep", lambda _: None)
    job = send(service)
    away = service.store.root.rename(service.store.root.with_name("unmounted"))
    for _ in range(5):
        assert drain(service) == 1
        assert jobs.get(service, job.id).state == "queued"
        backdate(service, tables.tasks, "due_at")
    away.rename(service.store.root)
    drain(service)
    assert jobs.get(service, job.id).state == "succeeded"


def test_a_commit_whose_answer_was_lost_keeps_its_files(service, monkeypatch):
    def unanswered(*args, succeed=running._succeed):
        succeed(*args)
        raise Unavailable("database_unavailable", "The connection broke.")

    monkeypatch.setattr(running.time, "sleep", lambda _: None)
    monkeypatch.setattr(running, "_succeed", unanswered)
    job = send(service)
    drain(service)
    assert jobs.result(service, job.id)["status"] == "matched"


def test_a_film_that_is_gone_from_the_store_is_a_stated_failure(any_service):
    job = send(any_service)
    any_service.store.remove("films")
    drain(any_service)
    assert jobs.get(any_service, job.id).error.code == "object_missing"


def test_our_own_fault_fails_the_job_and_quotes_nothing(service, monkeypatch, caplog):
    def faulty(_, name="Doe^Jane"):
        raise KeyError(name)

    monkeypatch.setattr(running, "analyse", faulty)
    job = send(service)
    drain(service)
    failed = jobs.get(service, job.id)
    assert (failed.state, failed.error.code) == ("failed", "internal_error")
    assert "KeyError" in caplog.text
    assert job.id in caplog.text
    assert "Doe" not in caplog.text + failed.model_dump_json()


def test_a_bad_film_is_rejected_with_its_cause(any_service):
    job = send(any_service, b"")
    drain(any_service)
    error = {"code": "empty", "message": "The file is empty."}
    assert jobs.result(any_service, job.id) == {"film": job.film, "status": "rejected", "error": error}
    assert rows(any_service, tables.tasks) == []


def test_a_job_that_is_cancelled_while_it_runs_stays_cancelled(any_service):
    job = send(any_service)
    held = claim(any_service)
    jobs.cancel(any_service, job.id)
    running.run(any_service, held)
    assert jobs.get(any_service, job.id).state == "cancelled"
    assert len(stored(any_service)) == 1


def test_the_sweep_tops_the_broker_up_and_never_swells_it(redis_server, tmp_path):
    with Service.open(settings_from(redis_server.fresh(), data=tmp_path)) as service:
        for seed in range(3):
            send(service, seed)
        backdate(service, tables.tasks, "due_at")
        sweep.republish(service)
        assert service.broker.length("matching") == 3
        with redis_server.client() as redis:
            redis.flushall()
        for _ in range(3):
            sweep.republish(service)
        assert (service.broker.length("matching"), service.broker.length("scoring")) == (3, 0)


def test_statistics_count_what_waits_and_what_has_ended(any_service):
    done, _ = send(any_service, 1), send(any_service, b"junk")
    drain(any_service)
    jobs.delete(any_service, done.id)
    for seed in range(3):
        send(any_service, seed)
    claim(any_service)
    backdate(any_service, tables.tasks, "queued_at", seconds=100)
    numbers = jobs.statistics(any_service)
    queue, durations = numbers.queues["matching"], numbers.durations["match"]
    assert (queue.queued, queue.running, queue.oldest_seconds >= 100) == (2, 1, True)
    assert [(each.state, each.code, each.count) for each in numbers.outcomes] == [
        ("rejected", "not_an_image", 1),
        ("succeeded", "", 1),
    ]
    assert durations.buckets[-1][1] == durations.count == 1
