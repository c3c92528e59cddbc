"""Long polls. They may hold half of the server's threads, so that the rest are free for other work."""

import threading

from flask import Flask, current_app

from mammetry_api.http.context import service
from mammetry_workers import jobs
from mammetry_workers.service import Service


def install(app: Flask, running: Service) -> None:
    app.extensions["mammetry.waiting"] = threading.Semaphore(running.settings.http_threads // 2)


def wait_for(job_id: str, seconds: float) -> tuple[jobs.Job, dict[str, str]]:
    """The job, and headers. With no thread to spare, the answer comes at once and says when to ask again."""
    places: threading.Semaphore = current_app.extensions["mammetry.waiting"]
    if not seconds or not places.acquire(blocking=False):
        job = jobs.get(service(), job_id)
        return job, {} if job.finished else {"Retry-After": "1"}
    try:
        return jobs.wait(service(), job_id, min(seconds, service().settings.max_wait_seconds)), {}
    finally:
        places.release()
