"""Faults to inflict on a cluster, a sender that keeps going through them, and the audit that follows."""

import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil

import mammetry
from mammetry_workers import jobs
from mammetry_workers.errors import Unavailable
from tests.support.servers import Minio, Postgres, Redis, eventually
from tests.support.stack import BRISK, SABOTAGE, SEARCH, Stack, small_film
from tests.support.webhooks import Receiver


@contextmanager
def cluster(folder, **env):
    """Redis, MinIO, PostgreSQL, the API, two workers and a webhook receiver, all its own."""
    with ExitStack() as stack:
        redis, minio, postgres = (stack.enter_context(server()) for server in (Redis, Minio, Postgres))
        receiver = stack.enter_context(Receiver())
        (folder / "site.toml").write_text(receiver.toml())
        env = BRISK | SABOTAGE | {"MAMMETRY_CONFIG": str(folder / "site.toml")} | env
        running = Stack(folder, redis.fresh() | minio.fresh() | postgres.fresh() | env, workers=2)
        yield Chaos(stack.enter_context(running), redis, minio, postgres, receiver)


class Chaos:
    FAULTS = (
        "kill_child",
        "kill_worker",
        "kill_api",
        "restart_redis",
        "flush_redis",
        "minio_down",
        "database_down",
        "freeze_worker",
    )

    def __init__(self, stack, redis, minio, postgres, receiver):
        self.stack, self.redis, self.minio, self.postgres = stack, redis, minio, postgres
        self.receiver = receiver
        self.random = random.Random(0)
        self.sent = {}
        self.refusals = Counter()

    def send(self, seed, order=""):
        """Send a film until it is acknowledged, as a client would."""
        film = small_film(seed, order)
        while True:
            try:
                answer = self.stack.post(film)
            except httpx.TransportError:
                self.refusals["no answer"] += 1
            else:
                if answer.status_code == 202:
                    self.sent[answer.json()["id"]] = film
                    return answer.json()["id"]
                assert answer.status_code == 503, answer.text
                assert int(answer.headers["Retry-After"]) > 0
                self.refusals["503"] += 1
            time.sleep(0.2)

    def has_finished(self, job_id):
        with suppress(Unavailable):
            return jobs.get(self.stack.service, job_id).finished

    def audit(self):
        """Check that each acknowledged film ended once, and count how. A result must be the library's."""
        endings = Counter()
        for job_id, film in self.sent.items():
            job = self.stack.finished(job_id)
            endings[job["state"], job["error"] and job["error"]["code"]] += 1
            if job["state"] == "succeeded":
                assert self.stack.result(job_id) == {
                    "film": job["film"],
                    **mammetry.match(film, **SEARCH).to_dict(),
                }
            else:
                assert job["state"] == "failed", job
                assert job["error"]["message"]
        numbers = jobs.statistics(self.stack.service)
        assert sum(outcome.count for outcome in numbers.outcomes) == len(self.sent)
        eventually(lambda: len(self.receiver.messages()) >= len(self.sent), 120)
        assert sorted(message["data"]["id"] for message in self.receiver.messages().values()) == sorted(
            self.sent
        )
        return endings

    def kill_child(self, seconds):
        for child in self._worker().children():
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def kill_worker(self, seconds):
        _outage(self._worker(), seconds)

    def kill_api(self, seconds):
        _outage(self.stack.api, seconds)

    def restart_redis(self, seconds):
        _outage(self.redis, seconds)

    def flush_redis(self, seconds):
        with self.redis.client() as client:
            client.flushall()

    def minio_down(self, seconds):
        _outage(self.minio, seconds)

    def database_down(self, seconds):
        _outage(self.postgres, seconds)

    def freeze_worker(self, seconds):
        worker = self._worker()
        worker.signal_all(signal.SIGSTOP)
        time.sleep(seconds)
        worker.signal_all(signal.SIGCONT)

    def _worker(self):
        return self.random.choice(self.stack.workers)


def _outage(process, seconds):
    process.kill()
    time.sleep(seconds)
    process.start()
