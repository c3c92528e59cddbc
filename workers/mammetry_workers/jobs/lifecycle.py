"""How a job starts and ends. Each function runs in a transaction that holds the job's row."""

from typing import Any

import sqlalchemy as sa

from mammetry_workers.database import new_id, now
from mammetry_workers.deliveries.outbox import enqueue
from mammetry_workers.jobs import queries, trash
from mammetry_workers.jobs.metrics import count_outcome
from mammetry_workers.jobs.records import Job, State
from mammetry_workers.jobs.tables import jobs, tasks

LATE_WRITER_SECONDS = 60
"""A worker that has lost its task may go on writing, so its folder is removed again after this."""

NEW_TASK = {"state": "queued", "attempt": 0, "crashes": 0, "progress": 0.0}


def add_task(tx: sa.Connection, job_id: str, queue: str) -> None:
    task_id = new_id()
    tx.execute(
        sa.insert(tasks).values(queued_at=now(), due_at=now()),
        NEW_TASK
        | {"id": task_id, "root": task_id, "job_id": job_id, "queue": queue, "step": "start", "part": 0},
    )


def restart(tx: sa.Connection, job_id: str, queue: str) -> None:
    change(tx, job_id, state="queued", error=None, started_at=None, finished_at=None)
    add_task(tx, job_id, queue)


def change(tx: sa.Connection, job_id: str, **values: object) -> None:
    tx.execute(sa.update(jobs).where(jobs.c.id == job_id).values(values))


def set_verdict(tx: sa.Connection, job_id: str, verdict: str | None) -> None:
    change(tx, job_id, verdict=verdict)


def drop_tasks(tx: sa.Connection, job_id: str) -> None:
    """Without its task, no worker can finish the job or renew a lease on it."""
    dropped = tx.execute(
        sa.delete(tasks).where(tasks.c.job_id == job_id).returning(tasks.c.step, tasks.c.root)
    )
    for root in {task.root for task in dropped.all() if task.step == "merge"}:
        trash.discard(tx, scratch_folder(root), LATE_WRITER_SECONDS)


def end(tx: sa.Connection, job_id: str, state: State, **values: object) -> Job:
    drop_tasks(tx, job_id)
    change(tx, job_id, state=state, finished_at=now(), **values)
    return queries.load(tx, job_id)


def report(tx: sa.Connection, job: Job) -> None:
    """Queue the news of a job's end for its destinations, and count it."""
    routes = tx.scalar(sa.select(jobs.c.routes).where(jobs.c.id == job.id)) if job.destinations else None
    enqueue(tx, f"job.{job.state}", payload(job), job.id, routes)
    count_outcome(tx, job)


def payload(job: Job) -> dict[str, Any]:
    return job.model_dump(mode="json", exclude={"deliveries", "destinations"})


def job_folder(job_id: str) -> str:
    return f"jobs/{job_id[:2]}/{job_id}"


def scratch_folder(root: str) -> str:
    return f"scratch/{root}"
