"""Long polls. They may hold half of the server's threads, so that the rest are free for other work."""

import threading

from flask import Flask, current_app

from mammetry_api.http.context import service
from mammetry_workers import jobs
from mammetry_workers.service import Service


def install(app: Flask, running: Service) -> None:
    app.extensions["mammetry.waiting"] = threading.Semaphore(running.settings.http_threads // 2)


def wait_for(job_id: str, seconds: float) -> tuple[jobs.Job, dict[str, str]]:
    """The job, and headers. If the wait was cut short, they say when to ask again."""
    places: threading.Semaphore = current_app.extensions["mammetry.waiting"]
    granted = min(seconds, service().settings.max_wait_seconds)
    if granted and places.acquire(blocking=False):
        try:
            job = jobs.wait(service(), job_id, granted)
        finally:
            places.release()
    else:
        job, granted = jobs.get(service(), job_id), 0
    cut_short = granted < seconds or service().stopping.is_set()
    return job, {"Retry-After": "1"} if cut_short and not job.finished else {}
