"""The embedded service, as ``mammetry serve`` and inside a program."""

import json
import re
import signal
import sys

import httpx
import pytest

from mammetry.search import MatchOptions
from mammetry_workers import jobs
from mammetry_workers.runners import embedded_service
from mammetry_workers.settings import Settings
from tests.support.servers import Process, eventually, is_alive
from tests.support.stack import BRISK, SABOTAGE, SEARCH, Stack, small_film

REQUEST = jobs.MatchRequest(options=MatchOptions(**SEARCH))


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", SABOTAGE["PYTHONPATH"])
    brisk = {"data": tmp_path / "data", "lease_seconds": 2, "scoring_slots": 0, "warm_up": False}
    return lambda **settings: embedded_service(Settings(**brisk | settings))


def send(service, film, request=REQUEST):
    return jobs.submit(service, jobs.Upload(film), request).job.id


def test_kill_9_of_everything_loses_nothing(tmp_path, gate):
    with Stack(tmp_path, BRISK | SABOTAGE) as stack:
        done = stack.send(small_film(1))
        result = stack.result(done)
        running = stack.send(gate.film)
        gate.arrival()
        queued = [stack.send(small_film(seed)) for seed in range(2, 6)]
        stack.api.kill()
        gate.open()
        stack.api.start()
        stack.wait_until_ready()
        assert stack.result(done) == result
        assert [stack.finished(job)["attempts"] for job in [running, *queued]] == [2, 1, 1, 1, 1]
        assert all(stack.result(job)["status"] == "matched" for job in [running, *queued])
        assert sum(outcome.count for outcome in jobs.statistics(stack.service).outcomes) == 6
        events = [json.loads(line) for line in stack.api.log.read_text().splitlines() if line.startswith("{")]
        told = [event["event"] for event in events if event.get("job") == done]
        assert sorted(told) == ["job queued", "job succeeded", "task started"]


def test_a_bare_serve_prints_a_working_token_and_stops_on_sigterm(tmp_path):
    command = [sys.executable, "-m", "mammetry_api", "serve", "--port", 0, "--data", tmp_path / "data"]
    server = Process(command, tmp_path / "log", env=BRISK).start()
    try:
        token = eventually(lambda: re.search(r"once: (\S+)", server.log.read_text()))[1]
        url = re.search(r"http://127.0.0.1:\d+", server.log.read_text())[0]
        listed = httpx.get(f"{url}/v1/jobs", headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        assert listed.json() == {"items": [], "next": None}
        slots = eventually(server.children)
        server.popen.terminate()
        assert server.popen.wait(60) == 0
        assert not any(map(is_alive, slots))
    finally:
        server.kill()


def test_a_film_that_hangs_holding_the_gil_fails_with_its_reason_and_frees_the_slot(start):
    with start(matching_limit_seconds=4) as service:  # twice the lease
        hung = send(service, small_film(order="hang"))
        job = jobs.wait(service, hung, 120)
        assert (job.state, job.attempts, job.error.code) == ("failed", 1, "timed_out")
        assert "4 s" in job.error.message
        send(service, small_film(1))
        eventually(lambda: jobs.statistics(service).queues["matching"].queued == 0)


def test_scoring_does_not_wait_behind_a_search_and_cancelling_frees_its_slot(start, gate):
    with start(scoring_slots=1) as service:
        long, behind = send(service, gate.film), send(service, small_film(1))
        slot = gate.arrival()
        assert jobs.wait(service, send(service, b"not a film", jobs.ScoreRequest()), 120).state == "rejected"
        assert [jobs.get(service, job).state for job in (long, behind)] == ["running", "queued"]
        assert jobs.cancel(service, long).state == "cancelled"
        assert jobs.wait(service, behind, 120).state == "succeeded"
        assert not is_alive(slot)


def test_a_frozen_slot_is_replaced(start, gate):
    with start() as service:
        job_id = send(service, gate.film)
        gate.arrival().send_signal(signal.SIGSTOP)
        gate.open()
        job = jobs.wait(service, job_id, 120)
        assert (job.state, job.attempts) == ("succeeded", 2)


def test_a_job_that_outlasts_the_drain_is_put_back(start, gate):
    with start(drain_seconds=0.2) as service:
        job_id = send(service, gate.film)
        slot = gate.arrival()
    assert not is_alive(slot)
    with start(matching_slots=0) as service:
        assert jobs.get(service, job_id).state == "queued"
