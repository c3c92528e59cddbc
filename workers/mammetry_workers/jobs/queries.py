"""Reading jobs, from indexes, so that it is as quick however many there are."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, BinaryIO

import sqlalchemy as sa

from mammetry.errors import InvalidRequest
from mammetry_workers.deliveries.outbox import deliveries_of
from mammetry_workers.errors import Conflict, NotFound
from mammetry_workers.jobs.records import UNFINISHED, Job, JobFilter, Page
from mammetry_workers.jobs.tables import LISTED_BY, job_films, jobs, tasks
from mammetry_workers.service import Service

MAX_PAGE = 1000
RESULT = "result.json"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_JOB = sa.select(jobs).where(jobs.c.id == sa.bindparam("id"))
_LOCKED_JOB = _JOB.with_for_update(key_share=True)
_STATE = _JOB.with_only_columns(jobs.c.state)

Row = sa.Row[*tuple[Any, ...]]


def get(service: Service, job_id: str) -> Job:
    with service.database.read() as connection:
        return load(connection, job_id)


def wait(service: Service, job_id: str, seconds: float) -> Job:
    """The job once it has finished, or as it is after that many seconds."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < seconds and not service.stopping.is_set():
        with service.database.read() as connection:
            if connection.scalar(_STATE, {"id": job_id}) not in UNFINISHED:
                break
        time.sleep(min(max(waited / 15, 0.02), 0.25, seconds - waited))
    return get(service, job_id)


def page(service: Service, only: JobFilter | None = None, limit: int = 50, cursor: str | None = None) -> Page:
    """Jobs, newest first. ``cursor`` is the ``next`` of the page before."""
    if not 1 <= limit <= MAX_PAGE:
        raise InvalidRequest("invalid_limit", f"A page holds 1 to {MAX_PAGE} jobs.")
    query = sa.select(jobs)
    if cursor:
        query = query.where(sa.tuple_(jobs.c.created_at, jobs.c.number) < _position(cursor))
    query = query.order_by(jobs.c.created_at.desc(), jobs.c.number.desc()).limit(limit + 1)
    with service.database.read() as connection:
        rows = connection.execute(query.where(*_conditions(connection, only or JobFilter()))).all()
        items = describe(connection, rows[:limit])
    last = rows[limit - 1] if len(rows) > limit else None
    return Page(items=items, next=last and f"{(last.created_at - _EPOCH) // _MICROSECOND}-{last.number}")


def result(service: Service, job_id: str) -> dict[str, Any]:
    """The object that the command line prints with ``--json``."""
    with service.database.read() as connection:
        row = find(connection, job_id)
    if row.state == "rejected":
        return {"film": row.film, "status": "rejected", "error": row.error}
    if row.state in UNFINISHED:
        raise Conflict("not_finished", f"The job is still {row.state}.")
    if row.state != "succeeded":
        cause = row.error["message"] if row.error else "It was cancelled."
        raise Conflict("no_result", f"The job has no result. {cause}")
    return dict(json.loads(service.store.read(f"{row.folder}/{RESULT}")))


def open_file(service: Service, job_id: str, name: str) -> BinaryIO:
    with service.database.read() as connection:
        row = find(connection, job_id)
    if name not in row.files:
        raise NotFound("file_not_found", "The job has no file of that name.")
    return service.store.open(f"{row.folder}/{name}")


def find(connection: sa.Connection, job_id: str, *, locked: bool = False) -> Row:
    """A job's row. Whoever changes a job or adds or removes its tasks locks this row first."""
    row = connection.execute(_LOCKED_JOB if locked else _JOB, {"id": job_id}).first()
    if row is None:
        raise NotFound("job_not_found", "There is no such job.")
    return row


def load(connection: sa.Connection, job_id: str, *, locked: bool = False) -> Job:
    return describe(connection, [find(connection, job_id, locked=locked)])[0]


def describe(connection: sa.Connection, rows: Sequence[Row]) -> tuple[Job, ...]:
    sent = deliveries_of(connection, [row.id for row in rows if row.finished_at])
    progress = _progress(connection, [row.id for row in rows if row.state == "running"])
    return tuple(
        Job.model_validate(
            {name: value for name, value in row._asdict().items() if name in Job.model_fields}
            | {
                "progress": float(row.state in ("succeeded", "rejected")) or progress[row.id],
                "destinations": list(row.routes),
                "deliveries": sent[row.id],
            }
        )
        for row in rows
    )


def _progress(connection: sa.Connection, job_ids: list[str]) -> dict[str, float]:
    progress: dict[str, float] = defaultdict(float)
    if job_ids:
        means = sa.select(tasks.c.job_id, sa.func.avg(tasks.c.progress)).group_by(tasks.c.job_id)
        for job_id, mean in connection.execute(means.where(tasks.c.job_id.in_(job_ids))):
            progress[job_id] = round(min(mean, 0.99), 3)
    return progress


def _conditions(connection: sa.Connection, only: JobFilter) -> list[sa.ColumnElement[bool]]:
    wanted = {name: value for name in LISTED_BY if (value := getattr(only, name)) is not None}
    indexed = set(wanted)
    if connection.dialect.name == "sqlite" and len(wanted) + (only.film is not None) > 1:
        # SQLite does not know which value is rare, so it is left no index but the best.
        indexed = (
            set() if only.film else {min(wanted, key=lambda name: _some(connection, name, wanted[name]))}
        )
    conditions = [(jobs.c[name] if name in indexed else jobs.c[name] + "") == wanted[name] for name in wanted]
    if only.film is not None:
        conditions.append(
            jobs.c.id.in_(sa.select(job_films.c.job_id).where(job_films.c.film_id == only.film))
        )
    if only.since:
        conditions.append(jobs.c.created_at >= _bounded(only.since))
    if only.until:
        conditions.append(jobs.c.created_at < _bounded(only.until))
    return conditions


def _some(connection: sa.Connection, name: str, value: str) -> int:
    """How many jobs have this value, counting no further than is quick."""
    first = sa.select(jobs.c[name]).where(jobs.c[name] == value).limit(5000).subquery()
    return connection.execute(sa.select(sa.func.count()).select_from(first)).scalar_one()


def _bounded(moment: datetime) -> datetime:
    """A moment near year 1 or 9999 cannot be moved to UTC, and no job is that old or new."""
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC), _EPOCH), _EPOCH.replace(year=9000))


def _position(cursor: str) -> sa.Tuple:
    try:
        microseconds, number = map(int, cursor.split("-"))
        number.to_bytes(7)
        moment = _EPOCH + microseconds * _MICROSECOND
    except (ValueError, OverflowError):
        raise InvalidRequest("invalid_cursor", "The cursor is not the `next` of a page.") from None
    return sa.tuple_(sa.literal(moment, jobs.c.created_at.type), sa.literal(number, sa.BigInteger))
