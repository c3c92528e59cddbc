import threading
from datetime import UTC, datetime, timedelta, timezone

import pytest

from mammetry import InvalidRequest
from mammetry_workers import jobs
from mammetry_workers.errors import Conflict, NotFound
from mammetry_workers.jobs import tables
from mammetry_workers.runners import drain
from tests.jobs.helpers import backdate, send


def listed(service, limit=50, **only):
    ids, cursor = [], None
    while True:
        page = jobs.page(service, jobs.JobFilter(**only), limit, cursor)
        ids += [job.id for job in page.items]
        if not (cursor := page.next):
            return ids


def test_pages_give_each_job_once_newest_first_even_within_one_instant(any_service):
    sent = [send(any_service, seed).id for seed in range(7)]
    for _ in range(2):
        assert listed(any_service, 3) == listed(any_service, 7) == listed(any_service, 1) == sent[::-1]
        backdate(any_service, tables.jobs, "created_at")


def test_a_new_job_does_not_shift_the_next_page(service):
    sent = [send(service, seed).id for seed in range(4)]
    first = jobs.page(service, limit=2)
    send(service, 9)
    assert [job.id for job in jobs.page(service, limit=2, cursor=first.next).items] == [sent[1], sent[0]]


def test_filters(any_service):
    old = send(any_service, 1, source="c-store", submitted_by="room 1")
    backdate(any_service, tables.jobs, "created_at", seconds=7200)
    new = send(any_service, 2, jobs.ScoreRequest(phantom="flat"))
    jobs.cancel(any_service, new.id)
    hour_ago = datetime.now(timezone(timedelta(hours=-9))) - timedelta(hours=1)
    for only in [{"state": "queued"}, {"source": "c-store"}, {"submitted_by": "room 1"}, {"until": hour_ago}]:
        assert listed(any_service, **only) == [old.id]
    for only in [{"analysis": "score"}, {"phantom": "flat"}, {"film": new.film}, {"since": hour_ago}]:
        assert listed(any_service, **only) == [new.id]
    assert listed(any_service, state="queued", analysis="score") == []
    assert listed(any_service, state="queued", analysis="match", source="c-store") == [old.id]
    assert listed(any_service, state="cancelled", film=new.film) == [new.id]
    assert len(listed(any_service, since="0001-01-01T00:00+14:00", until="9999-12-31T23:59-12:00")) == 2
    assert abs(new.created_at - datetime.now(UTC)) < timedelta(minutes=10)


@pytest.mark.parametrize("cursor", ["x", "1", "1-2-3", f"{10**30}-1", f"1-{10**30}"])
def test_a_made_up_cursor_is_refused(service, cursor):
    with pytest.raises(InvalidRequest, match="cursor"):
        jobs.page(service, cursor=cursor)


def test_both_databases_refuse_a_nul_alike(any_service):
    with pytest.raises(InvalidRequest, match="NUL"):
        jobs.get(any_service, "a\0b")


def test_a_long_poll_ends_with_the_job_or_with_its_time(service):
    job = send(service)
    assert jobs.wait(service, job.id, 0.05).state == "queued"
    with pytest.raises(Conflict, match="queued"):
        jobs.result(service, job.id)
    worker = threading.Timer(0.1, drain, [service])
    worker.start()
    done = jobs.wait(service, job.id, 10**6)
    worker.join()
    assert (done.state, done.progress) == ("succeeded", 1)
    with pytest.raises(NotFound):
        jobs.wait(service, "nonesuch", 10**6)


def test_only_a_jobs_own_files_open(service):
    job = send(service)
    drain(service)
    with jobs.open_file(service, job.id, "overlay.png") as picture:
        assert picture.read(4) == b"\x89PNG"
    with pytest.raises(NotFound):
        jobs.open_file(service, job.id, f"../../../../films/{job.film[:2]}/{job.film}/original")
