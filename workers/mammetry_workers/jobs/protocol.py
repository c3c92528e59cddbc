"""What a worker may do to a task. Everything after the claim is conditional on still holding it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
import structlog

from mammetry_workers.database import new_id, now
from mammetry_workers.jobs import lifecycle
from mammetry_workers.jobs.tables import jobs, tasks
from mammetry_workers.service import Service

MAX_CRASHES = 3

log = structlog.get_logger()

_CLAIMABLE = (tasks.c.state == "queued") & (tasks.c.due_at <= now())
_OLDEST = (
    sa.select(tasks.c.id, tasks.c.job_id)
    .where(_CLAIMABLE, tasks.c.queue == sa.bindparam("queue"))
    .order_by(tasks.c.queued_at, tasks.c.part)
    .limit(1)
)
_LOCK_JOB = sa.select(jobs.c.id).where(jobs.c.id == sa.bindparam("id")).with_for_update(key_share=True)


class ClaimLost(Exception):
    """The job was cancelled or deleted, or the task was given to another worker."""


@dataclass(frozen=True)
class Claim:
    task: str
    attempt: int
    job: str
    queue: str
    step: str
    root: str
    part: int

    @classmethod
    def of(cls, row: sa.Row[*tuple[Any, ...]]) -> "Claim":
        return cls(row.id, row.attempt, row.job_id, row.queue, row.step, row.root, row.part)

    @property
    def held(self) -> sa.ColumnElement[bool]:
        return (tasks.c.id == self.task) & (tasks.c.attempt == self.attempt) & (tasks.c.state == "running")

    @property
    def folder(self) -> str:
        """Where this attempt, and no other, writes."""
        parent = (
            lifecycle.scratch_folder(self.root) if self.step == "part" else lifecycle.job_folder(self.job)
        )
        return f"{parent}/{self.task[:12]}-{self.attempt}"


def claim(service: Service, queue: str) -> Claim | None:
    """Take the queue's oldest task, with a lease."""
    while True:
        with service.database.read() as connection:
            if (oldest := connection.execute(_OLDEST, {"queue": queue}).first()) is None:
                return None
        with service.database.write() as tx:
            tx.execute(_LOCK_JOB, {"id": oldest.job_id})
            taken = tx.execute(
                sa.update(tasks)
                .where(tasks.c.id == oldest.id, _CLAIMABLE)
                .values(
                    state="running", attempt=tasks.c.attempt + 1, due_at=now(service.settings.lease_seconds)
                )
                .returning(*(column for column in tasks.c if column is not tasks.c.plan))
            ).first()
            if taken is None:
                continue
            if taken.step == "start":
                lifecycle.change(
                    tx, taken.job_id, state="running", started_at=now(), attempts=jobs.c.attempts + 1
                )
            return Claim.of(taken)


def renew(service: Service, claim: Claim) -> bool:
    """Extend the lease, and say whether the claim still stands."""
    return _update(service, claim, due_at=now(service.settings.lease_seconds))


def set_progress(service: Service, claim: Claim, fraction: float) -> bool:
    return _update(service, claim, progress=fraction)


@contextmanager
def holding(service: Service, claim: Claim, *conditions: sa.ColumnElement[bool]) -> Iterator[sa.Connection]:
    """A transaction in which the claim stands, and nobody else can touch the job. Raises ClaimLost."""
    with service.database.write() as tx:
        tx.execute(_LOCK_JOB, {"id": claim.job})
        if tx.scalar(sa.select(tasks.c.id).where(claim.held, *conditions).with_for_update()) is None:
            raise ClaimLost
        yield tx


def split(service: Service, claim: Claim, parts: int, plan: Any) -> None:
    """Queue the parts, in the job's place in the queue. The claimed task waits for them, and then merges."""
    with holding(service, claim) as tx:
        queued_at = tx.scalar(sa.select(tasks.c.queued_at).where(claim.held))
        _set(tx, claim, state="waiting", step="merge", plan=plan, crashes=0, progress=0.0)
        shared = {"job_id": claim.job, "queue": claim.queue, "step": "part", "root": claim.root}
        tx.execute(
            sa.insert(tasks).values(queued_at=queued_at, due_at=now()),
            [lifecycle.NEW_TASK | shared | {"id": new_id(), "part": part} for part in range(parts)],
        )
    service.announce(claim.queue, claim.job, parts)


def finish_part(service: Service, claim: Claim) -> None:
    with holding(service, claim) as tx:
        _set(tx, claim, state="done", progress=1.0)
        unfinished = sa.exists().where(tasks.c.job_id == claim.job, tasks.c.state.in_(["queued", "running"]))
        if last := not tx.scalar(sa.select(unfinished)):
            tx.execute(sa.update(tasks).where(tasks.c.id == claim.root).values(state="queued", due_at=now()))
    if last:
        service.announce(claim.queue, claim.job)


def finished_parts(connection: sa.Connection, claim: Claim) -> Sequence[Claim]:
    done = sa.select(tasks).where(tasks.c.job_id == claim.job, tasks.c.state == "done").order_by(tasks.c.part)
    return [Claim.of(row) for row in connection.execute(done)]


def won(connection: sa.Connection, claim: Claim) -> bool:
    """Whether the files of this attempt are the ones that count."""
    if claim.step == "part":
        return claim in finished_parts(connection, claim)
    return bool(connection.scalar(sa.select(jobs.c.folder == claim.folder).where(jobs.c.id == claim.job)))


def release(service: Service, claim: Claim, delay: float = 0) -> None:
    """Give a task back, through no fault of its own."""
    with holding(service, claim) as tx:
        _requeue(tx, claim, due_at=now(delay))
    if not delay:
        service.announce(claim.queue, claim.job)


def crash(service: Service, claim: Claim, cause: str, *conditions: sa.ColumnElement[bool]) -> None:
    """The task's process died. Queue it again, unless the film seems to be what kills."""
    with holding(service, claim, *conditions) as tx:
        crashes = 1 + tx.execute(sa.select(tasks.c.crashes).where(claim.held)).scalar_one()
        if crashes < MAX_CRASHES:
            _requeue(tx, claim, due_at=now(), crashes=crashes)
        else:
            _fail(tx, claim, "crashed", f"The analysis died {crashes} times. The last time, {cause}.")
    log.warning("task crashed", job=claim.job, crashes=crashes, cause=cause)
    if crashes < MAX_CRASHES:
        service.announce(claim.queue, claim.job)


def fail(service: Service, claim: Claim, code: str, message: str) -> None:
    with holding(service, claim) as tx:
        _fail(tx, claim, code, message)


def _fail(tx: sa.Connection, claim: Claim, code: str, message: str) -> None:
    lifecycle.report(tx, lifecycle.end(tx, claim.job, "failed", error={"code": code, "message": message}))
    log.error("job failed", job=claim.job, code=code)


def _requeue(tx: sa.Connection, claim: Claim, **values: object) -> None:
    _set(tx, claim, state="queued", progress=0.0, **values)
    if claim.step == "start":
        lifecycle.change(tx, claim.job, state="queued")


def _set(tx: sa.Connection, claim: Claim, **values: object) -> bool:
    return bool(tx.execute(sa.update(tasks).where(claim.held).values(values)).rowcount)


def _update(service: Service, claim: Claim, **values: object) -> bool:
    with service.database.write() as tx:
        return _set(tx, claim, **values)
