"""Cancelling and deleting. Nothing is deleted unless someone asks, or has set a retention period."""

from contextlib import suppress

import sqlalchemy as sa
import structlog

from mammetry_workers.access import audit
from mammetry_workers.database import now
from mammetry_workers.errors import Conflict, NotFound
from mammetry_workers.jobs import lifecycle, queries, trash
from mammetry_workers.jobs.films import forget_unused, lock_film
from mammetry_workers.jobs.metrics import count_outcome
from mammetry_workers.jobs.records import UNFINISHED, Job
from mammetry_workers.jobs.tables import films, job_films, jobs
from mammetry_workers.service import Service

log = structlog.get_logger()


def cancel(service: Service, job_id: str) -> Job:
    """The job is cancelled when this returns. Its workers notice within a second or so."""
    with service.database.write() as tx:
        state = queries.find(tx, job_id, locked=True).state
        if state == "cancelled":
            return queries.load(tx, job_id)
        if state not in UNFINISHED:
            raise Conflict("already_finished", f"The job has already finished: it is {state}.")
        job = lifecycle.end(tx, job_id, "cancelled")
        count_outcome(tx, job)
    log.info("job cancelled", job=job_id)
    return job


def delete(service: Service, job_id: str) -> None:
    """Remove a job in any state, with its files, and those of its films that no other job uses."""
    with service.database.write() as tx:
        folders = _delete(service, tx, job_id)
    trash.remove_now(service, *folders)
    log.info("job deleted", job=job_id)


def purge(service: Service, film_id: str) -> list[str]:
    """Remove a film and every job that uses it, and give those jobs' ids."""
    with service.database.write() as tx:
        lock_film(tx, film_id)
        job_ids = list(tx.scalars(sa.select(job_films.c.job_id).where(job_films.c.film_id == film_id)))
        folders = [folder for job_id in job_ids for folder in _delete(service, tx, job_id)]
        folders += forget_unused(tx, [film_id])
    trash.remove_now(service, *folders)
    log.info("film purged", film=film_id, jobs=job_ids)
    return job_ids


def expire(service: Service) -> None:
    """Delete the jobs that are past their retention period, and staged films that nothing came to use."""
    settings = service.settings
    kept: dict[str, float | None] = dict.fromkeys(
        ("succeeded", "failed", "cancelled"), settings.retention_days
    )
    kept["rejected"] = settings.rejected_retention_days or settings.retention_days
    for state, days in kept.items():
        if days is not None:
            _expire_jobs(service, state, days)
    stale = sa.select(films.c.id).where(films.c.staged_until < now()).limit(500)
    with service.database.read() as connection:
        if connection.scalar(stale) is None:
            return
    with service.database.write() as tx:
        forget_unused(tx, tx.scalars(stale.with_for_update(skip_locked=True)).all())


def _expire_jobs(service: Service, state: str, days: float) -> None:
    limit = now(-days * 86400)
    old = sa.select(jobs.c.id).where(
        jobs.c.state == state, jobs.c.created_at < limit, jobs.c.finished_at < limit
    )
    with service.database.read() as connection:
        job_ids = connection.scalars(old).all()
    for job_id in job_ids:
        if service.stopping.is_set():
            return
        # It may have been deleted or retried meanwhile, or be part of a baseline.
        with suppress(NotFound, Conflict):
            with service.database.write() as tx:
                _lock_films(tx, job_id)
                if tx.scalar(old.where(jobs.c.id == job_id).with_for_update()) is None:
                    continue
                folders = _delete(service, tx, job_id, expired=True)
            trash.remove_now(service, *folders)
            audit.record(service, "retention", "job.delete", job_id)
            log.info("job expired", job=job_id)


def _lock_films(tx: sa.Connection, job_id: str) -> list[str]:
    """Films are locked before jobs, here as in ``submit``."""
    used = sa.select(job_films.c.film_id).where(job_films.c.job_id == job_id)
    return list(
        tx.scalars(sa.select(films.c.id).where(films.c.id.in_(used)).order_by(films.c.id).with_for_update())
    )


def _delete(service: Service, tx: sa.Connection, job_id: str, *, expired: bool = False) -> list[str]:
    """Delete the rows, and give the folders that they referred to."""
    from mammetry_workers.monitoring import hooks  # it imports this package

    film_ids = _lock_films(tx, job_id)
    hooks.on_deleted(service, tx, queries.load(tx, job_id, locked=True), expired=expired)
    lifecycle.drop_tasks(tx, job_id)
    tx.execute(sa.delete(jobs).where(jobs.c.id == job_id))
    trash.discard(tx, lifecycle.job_folder(job_id), lifecycle.LATE_WRITER_SECONDS)
    return [lifecycle.job_folder(job_id), *forget_unused(tx, film_ids)]
