"""One cluster of real servers meets each fault while a job is running and others are queued."""

import itertools
import signal
import threading
import time

import pytest

from mammetry_workers import jobs
from tests.support.chaos import cluster
from tests.support.servers import eventually, is_alive
from tests.support.stack import Gate, small_film

seeds = itertools.count(1)


@pytest.fixture(scope="module")
def chaos(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def held(chaos, gate):
    """A job that waits at the gate, and the slot that has it. Afterwards every film must have ended once."""
    chaos.stack.wait_until_ready()
    job_id = chaos.send(0, f"gate {gate.folder}")
    yield job_id, gate.arrival()
    gate.open()
    chaos.audit()


def succeeds(chaos, job_id, attempts=None):
    job = chaos.stack.finished(job_id)
    assert job["state"] == "succeeded", job
    assert attempts in (None, job["attempts"])


def test_a_killed_child_is_replaced_and_its_job_run_again(chaos, gate, held):
    job_id, slot = held
    slot.kill()
    gate.arrival(2)
    gate.open()
    succeeds(chaos, job_id, attempts=2)
    chaos.stack.wait_until_ready()


def test_a_killed_worker_takes_its_slots_with_it_and_another_runs_its_job(chaos, gate, held):
    job_id, slot = held
    worker = chaos.stack.worker_of(slot)
    worker.popen.kill()
    eventually(lambda: not is_alive(slot))
    gate.arrival(2)
    gate.open()
    succeeds(chaos, job_id, attempts=2)
    worker.popen.wait()
    worker.start()


def test_a_frozen_worker_loses_its_job_and_cannot_overwrite_the_result(chaos, gate, held):
    job_id, slot = held
    worker = chaos.stack.worker_of(slot)
    worker.signal_all(signal.SIGSTOP)
    gate.arrival(2)
    gate.open()
    succeeds(chaos, job_id, attempts=2)
    before = chaos.stack.job(job_id)["finished_at"]
    worker.signal_all(signal.SIGCONT)
    eventually(lambda: "task abandoned" in worker.log.read_text() or not is_alive(slot))
    assert chaos.stack.job(job_id)["finished_at"] == before


def test_work_goes_on_while_the_api_is_dead(chaos, gate, held):
    just_acknowledged = chaos.send(next(seeds))
    chaos.stack.api.kill()
    gate.open()
    for job_id in (held[0], just_acknowledged):
        assert jobs.wait(chaos.stack.service, job_id, 60).state == "succeeded"
    chaos.stack.api.start()
    chaos.stack.wait_until_ready()


@pytest.mark.parametrize("fault", ["restart_redis", "flush_redis"])
def test_lost_messages_are_published_again(chaos, gate, held, fault, tmp_path):
    other = Gate(tmp_path)
    chaos.send(0, f"gate {other.folder}")
    other.arrival()
    queued = [chaos.send(next(seeds)) for _ in range(4)]
    with chaos.redis.client() as redis:
        assert redis.llen("matching") >= 4
    getattr(chaos, fault)(0.5)
    other.open()
    for job_id in queued:
        succeeds(chaos, job_id, attempts=1)


def test_a_film_is_acknowledged_while_redis_is_down(chaos, held):
    chaos.redis.kill()
    refusals = chaos.refusals.total()
    job_id = chaos.send(next(seeds))
    assert chaos.refusals.total() == refusals
    chaos.redis.start()
    succeeds(chaos, job_id, attempts=1)


@pytest.mark.parametrize("name", ["minio", "postgres"])
def test_an_outage_refuses_senders_and_is_no_crash(chaos, gate, held, name):
    server, film = getattr(chaos, name), small_film(next(seeds))
    server.kill()
    gate.open()
    refused = chaos.stack.post(film)
    time.sleep(1.5 * chaos.stack.settings.lease_seconds)
    server.start()
    assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
    succeeds(chaos, held[0], attempts=1 if name == "postgres" else None)
    assert all(
        held[0] not in line for line in chaos.stack.api.log.read_text().splitlines() if "crashed" in line
    )
    succeeds(chaos, chaos.send(next(seeds)))


def test_a_poison_film_fails_alone_with_its_reason(chaos, gate, held):
    poison, after = chaos.send(0, "crash"), chaos.send(next(seeds))
    job = chaos.stack.finished(poison)
    assert (job["state"], job["attempts"], job["error"]["code"]) == ("failed", 3, "crashed")
    assert "Segmentation fault" in job["error"]["message"]
    succeeds(chaos, after, attempts=1)
    gate.open()
    succeeds(chaos, held[0], attempts=1)


def test_sigterm_lets_the_running_job_finish_and_takes_no_other(chaos, gate, held):
    job_id, slot = held
    worker = chaos.stack.worker_of(slot)
    worker.signal_all(signal.SIGTERM)
    succeeds(chaos, chaos.send(next(seeds)), attempts=1)
    assert worker.running
    gate.open()
    succeeds(chaos, job_id, attempts=1)
    assert worker.popen.wait(30) == 0
    assert not is_alive(slot)
    worker.start()


def test_a_stream_of_films_survives_faults_at_random_moments(chaos):
    def sender():
        while not over.is_set():
            chaos.send(next(seeds), "sleep 0.1")
            time.sleep(0.25)

    over, thread = threading.Event(), threading.Thread(target=sender)
    before = chaos.audit()
    thread.start()
    try:
        for fault in chaos.random.sample(chaos.FAULTS, len(chaos.FAULTS)):
            getattr(chaos, fault)(0.3)
            time.sleep(chaos.random.random())
    finally:
        over.set()
        thread.join()
    chaos.stack.wait_until_ready()
    assert (chaos.audit() - before)["succeeded", None] >= 3
