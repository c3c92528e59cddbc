"""``mammetry serve`` and ``mammetry worker`` as real processes, and small films to send them."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from mammetry_workers import jobs
from mammetry_workers.service import Service
from tests.support.fixtures import settings_from
from tests.support.servers import Process, eventually, free_port

SEARCH = {"at": "24,20", "pixel_size": 0.2, "whole_film": True}
"""Options for a search of a ``small_film``."""

SABOTAGE = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent / "sabotage"), *sys.path[1:]])}
BRISK = {"MAMMETRY_LEASE_SECONDS": "3", "MAMMETRY_SCORING_SLOTS": "0", "MAMMETRY_WARM_UP": "false"}


def small_film(seed=0, order="", side=48):
    """A PGM of noise, with a speck at the example. ``order`` is for sabotage/sitecustomize.py."""
    pixels = np.random.default_rng(seed).integers(100, 200, (side, side), dtype=np.uint8)
    pixels[19:22, 23:26] = 250
    comment = f"# order: {order}\n" if order else ""
    return f"P5\n{comment}{side} {side}\n255\n".encode() + pixels.tobytes()


class Gate:
    """A slot that is given ``film`` waits until the gate is opened."""

    def __init__(self, folder):
        self.folder = folder / secrets.token_hex(4)
        self.folder.mkdir()
        (self.folder / "arrivals").touch()
        self.film = small_film(order=f"gate {self.folder}")

    def arrivals(self):
        return [int(pid) for pid in (self.folder / "arrivals").read_text().split()]

    def arrival(self, number=1, seconds=60):
        """The process that is the ``number``th to reach the gate."""
        return psutil.Process(eventually(lambda: self.arrivals()[number - 1 :], seconds)[0])

    def open(self):
        (self.folder / "open").touch()


class Stack:
    """A server, and any workers. Leaving it kills them all."""

    def __init__(self, folder, env, workers=0):
        self.folder, self.port, token = folder, free_port(), secrets.token_urlsafe(32)
        own = {"MAMMETRY_DATA": str(folder / "data"), "MAMMETRY_TOKEN": token} | env
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith("MAMMETRY_")
        } | own
        self.settings = settings_from({name: own[name] for name in own if name.startswith("MAMMETRY_")})
        self.api = self._mammetry("api", "serve", "--port", self.port)
        self.workers = [self._mammetry(f"worker-{number}", "worker") for number in range(workers)]
        self.http = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
            trust_env=False,
        )
        self.service = Service(self.settings)

    def __enter__(self):
        try:
            for process in [self.api, *self.workers]:
                process.start()
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in [self.api, *self.workers]:
            process.kill()
        self.http.close()
        self.service.close()

    def wait_until_ready(self):
        def answers():
            assert self.api.running, self.api.log.read_text()[-3000:]
            with suppress(httpx.TransportError):
                return self.http.get("/healthz").is_success

        eventually(answers, 120)
        slots = (self.settings.scoring_slots + self.settings.matching_slots) * (len(self.workers) or 1)
        if self.workers or self.settings.embedded:
            eventually(lambda: sum(jobs.live_workers(self.service).values()) >= slots, 300)

    def add_worker(self, *prefix):
        """Start another worker, under a command such as taskset."""
        worker = self._mammetry(f"worker-{len(self.workers)}", "worker")
        worker.command[:0] = map(str, prefix)
        self.workers.append(worker)
        return worker.start()

    def post(self, film, **options):
        return self.http.post("/v1/jobs", params=options or {"analysis": "match", **SEARCH}, content=film)

    def send(self, film, **options):
        """The id of the job, once the film is acknowledged."""
        answer = self.post(film, **options)
        assert answer.status_code == 202, answer.text
        return answer.json()["id"]

    def job(self, job_id, wait=0):
        return self.http.get(f"/v1/jobs/{job_id}", params={"wait": wait}).raise_for_status().json()

    def finished(self, job_id):
        return eventually(lambda: (job := self.job(job_id, 30))["finished_at"] and job, 240)

    def result(self, job_id):
        assert (job := self.finished(job_id))["state"] == "succeeded", job
        return self.http.get(f"/v1/jobs/{job_id}/result").raise_for_status().json()

    def worker_of(self, slot):
        return next(worker for worker in self.workers if worker.popen.pid == slot.ppid())

    def _mammetry(self, name, *arguments):
        command = [sys.executable, "-m", "mammetry_api", *arguments]
        return Process(command, self.folder / f"{name}.log", env=self.env)
