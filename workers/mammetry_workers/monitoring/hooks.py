"""What monitoring does when a film is scored, when a job is deleted, and as time passes."""

import time
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from mammetry.phantoms.result import Score
from mammetry.trending import fingerprint, identify, observe, setup_of, time_taken
from mammetry_workers.database import lock
from mammetry_workers.jobs import Job, ScoreRequest
from mammetry_workers.monitoring import alerts, ledger, units
from mammetry_workers.monitoring.clock import local
from mammetry_workers.monitoring.tables import point_jobs, points, readings
from mammetry_workers.service import Service

_OVERDUE_CHECK_SECONDS = 300
_next_overdue_check: WeakKeyDictionary[Service, float] = WeakKeyDictionary()


def on_scored(service: Service, tx: sa.Connection, job: Job, result: Score) -> str:
    """Give a scored film its point, unless a copy of it has one, and return its verdict."""
    assert isinstance(job.request, ScoreRequest)
    identity, setup = identify(result), setup_of(result, job.request.protocol)
    unit_id = units.register(tx, identity) or (
        units.named(tx, job.request.unit) if job.request.unit else None
    )
    exposure = units.digest(unit_id, setup.key, fingerprint(result))
    lock(tx, f"exposure {exposure}")
    point_id = tx.scalar(sa.select(points.c.id).where(points.c.fingerprint == exposure))
    if point_id is None:
        stated, taken_at = result.acquisition.acquired_at, time_taken(result, local(job.created_at))
        point_id = ledger.add_point(
            tx, observe(result, taken_at), exposure, job.id, None if identity.key else setup
        )
        if stated not in (None, taken_at):
            note = (
                f"Its header says {stated:%Y-%m-%d}, so it is charted when it came. Check the unit's clock."
            )
            ledger.add_note(tx, point_id, note, ledger.SYSTEM)
        judged = [point_id]
        if unit_id is not None:
            judged = ledger.place(tx, point_id, ledger.open_series(tx, unit_id, setup), taken_at)
        alerts.announce(service, tx, judged)
    else:
        tx.execute(
            sa.update(points).where(points.c.id == point_id, points.c.job_id.is_(None)).values(job_id=job.id)
        )
    tx.execute(sa.insert(point_jobs).values(job_id=job.id, point_id=point_id))
    return str(tx.scalar(sa.select(points.c.verdict).where(points.c.id == point_id)))


def on_deleted(service: Service, tx: sa.Connection, job: Job, *, expired: bool = False) -> None:
    """A point goes with its last job. If it is retention that takes the film, the point stays."""
    tx.execute(sa.delete(readings).where(readings.c.job_id == job.id))
    linked = sa.select(points).join(point_jobs).where(point_jobs.c.job_id == job.id)
    if (point := tx.execute(linked).first()) is None:
        return
    if point.series_id is not None:
        ledger.hold(tx, point.series_id)
    tx.execute(sa.delete(point_jobs).where(point_jobs.c.job_id == job.id))
    this, others = points.c.id == point.id, ledger.jobs_of(tx, point.id)
    if others or (expired and point.series_id is not None):
        tx.execute(
            sa.update(points).where(this, points.c.job_id == job.id).values(job_id=min(others, default=None))
        )
        return
    tx.execute(sa.delete(points).where(this))
    if point.series_id is not None:
        ledger.close_gap(tx, point)


def on_sweep(service: Service) -> None:
    if time.monotonic() >= _next_overdue_check.get(service, 0):
        _next_overdue_check[service] = time.monotonic() + _OVERDUE_CHECK_SECONDS
        alerts.announce_overdue(service)
