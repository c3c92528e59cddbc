"""The numbers behind the metrics. They live in the database, so every API process gives the same ones."""

from collections import Counter
from collections.abc import Mapping

import sqlalchemy as sa

from mammetry.records import Record
from mammetry_workers.database import now, upsert
from mammetry_workers.deliveries.outbox import count_deliveries
from mammetry_workers.jobs.records import QUEUES, Job
from mammetry_workers.jobs.tables import outcomes, tasks, workers
from mammetry_workers.service import Service

_BUCKETS_MS = (250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000, 1_800_000)
_BEYOND = 2**62


class QueueStatistics(Record):
    queued: int = 0
    running: int = 0
    oldest_seconds: float = 0


class Outcome(Record):
    analysis: str
    state: str
    code: str
    count: int


class Durations(Record):
    """How long the jobs that succeeded took, from their start."""

    buckets: tuple[tuple[float, int], ...]
    """Upper bounds in seconds, with cumulative counts. ``count`` includes the jobs beyond the last."""
    count: int
    seconds: float


class Statistics(Record):
    queues: dict[str, QueueStatistics]
    outcomes: tuple[Outcome, ...]
    """Every ending there has been. Deleting a job does not lower them."""
    durations: dict[str, Durations]
    deliveries: dict[str, int]


def statistics(service: Service) -> Statistics:
    with service.database.read() as connection:
        queues = {queue: _queue(connection, queue) for queue in QUEUES}
        rows = connection.execute(sa.select(outcomes)).all()
        deliveries = count_deliveries(connection)
    endings: Counter[tuple[str, str, str]] = Counter()
    for row in rows:
        endings[row.analysis, row.state, row.code] += row.jobs
    durations = {}
    for analysis in sorted({row.analysis for row in rows}):
        timed = [row for row in rows if (row.analysis, row.state) == (analysis, "succeeded")]
        durations[analysis] = Durations(
            buckets=tuple(
                (ms / 1000, sum(row.jobs for row in timed if row.within_ms <= ms)) for ms in _BUCKETS_MS
            ),
            count=sum(row.jobs for row in timed),
            seconds=sum(row.seconds for row in timed),
        )
    return Statistics(
        queues=queues,
        outcomes=tuple(
            Outcome(analysis=analysis, state=state, code=code, count=count)
            for (analysis, state, code), count in sorted(endings.items())
        ),
        durations=durations,
        deliveries=deliveries,
    )


def count_outcome(tx: sa.Connection, job: Job) -> None:
    seconds = (
        (job.finished_at - job.started_at).total_seconds() if job.finished_at and job.started_at else 0.0
    )
    key = {
        "analysis": job.analysis,
        "state": job.state,
        "code": job.error.code if job.error else "",
        "within_ms": next((ms for ms in _BUCKETS_MS if seconds * 1000 <= ms), _BEYOND),
    }
    more = {"jobs": outcomes.c.jobs + 1, "seconds": outcomes.c.seconds + seconds}
    first = upsert(tx, outcomes).values(jobs=1, seconds=seconds, **key)
    tx.execute(first.on_conflict_do_update(index_elements=list(key), set_=more))


def live_workers(service: Service) -> dict[str, int]:
    """How many slots are warm and serving each queue."""
    alive = sa.select(workers.c.queue, workers.c.slots).where(workers.c.alive_until > now())
    counts = dict.fromkeys(QUEUES, 0)
    with service.database.read() as connection:
        for queue, slots in connection.execute(alive):
            counts[queue] += slots
    return counts


def report_worker(service: Service, worker_id: str, slots: Mapping[str, int]) -> None:
    with service.database.write() as tx:
        tx.execute(sa.delete(workers).where((workers.c.id == worker_id) | (workers.c.alive_until < now())))
        until = now(service.settings.lease_seconds)
        for queue, count in slots.items():
            tx.execute(sa.insert(workers).values(id=worker_id, queue=queue, slots=count, alive_until=until))


def _queue(connection: sa.Connection, queue: str) -> QueueStatistics:
    tally = sa.select(sa.func.count(), sa.func.min(tasks.c.queued_at), now()).where(tasks.c.queue == queue)
    queued, oldest, moment = connection.execute(tally.where(tasks.c.state == "queued")).one()
    running = connection.execute(tally.where(tasks.c.state == "running")).one()[0]
    age = (moment - oldest).total_seconds() if queued else 0.0
    return QueueStatistics(queued=queued, running=running, oldest_seconds=age)
