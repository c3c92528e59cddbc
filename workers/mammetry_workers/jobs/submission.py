"""The one way in for every film, whether it came by HTTP, C-STORE, STOW-RS or a folder."""

import hashlib
import json
from collections.abc import Sequence

import sqlalchemy as sa
import structlog

from mammetry.errors import InvalidRequest
from mammetry_workers.database import new_id, now
from mammetry_workers.deliveries.outbox import route
from mammetry_workers.errors import Conflict
from mammetry_workers.jobs import lifecycle, queries
from mammetry_workers.jobs.films import admitting
from mammetry_workers.jobs.records import Job, Request, Submission
from mammetry_workers.jobs.tables import films, job_films, jobs
from mammetry_workers.jobs.uploads import Upload
from mammetry_workers.jobs.versions import versions_for
from mammetry_workers.service import Service

MAX_FILMS = 1000

log = structlog.get_logger()


def submit(
    service: Service,
    film: Upload | str,
    request: Request,
    *,
    others: Sequence[Upload | str] = (),
    mask: Upload | str | None = None,
    source: str = "api",
    submitted_by: str | None = None,
    destinations: Sequence[str] = (),
    reanalysis_of: str | None = None,
) -> Submission:
    """Store the films and queue a job. When this returns, both are on disk, and the sender may be told so.

    A film is an upload, or the id of one that is stored. If the same films, request and versions already have
    a job, that job is returned, and is retried if it had failed or been cancelled.
    """
    _check_films(request, len(others), mask is not None)
    routes = _routes(service, destinations)
    versions = versions_for(service, request)
    with admitting(service, [film, *others, *filter(None, [mask])]) as (tx, known):
        ids = [film.id for film in known]
        inputs = {"film": ids[0], "others": ids[1 : 1 + len(others)], "mask": ids[-1] if mask else None}
        asked = [inputs, request.to_dict(), versions.algorithm]
        fingerprint = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
        same = None if reanalysis_of else _same_job(tx, fingerprint, versions.candidates)
        if same:
            job_id, queued = same.id, _resubmit(tx, same, request, routes)
        else:
            job_id, queued = new_id(), True
            tx.execute(
                sa.insert(jobs).values(created_at=now()),
                {
                    "id": job_id,
                    "analysis": request.analysis,
                    "state": "queued",
                    "request": request.to_dict(),
                    "fingerprint": fingerprint,
                    "candidates": versions.candidates,
                    "phantom": versions.phantom,
                    "source": source,
                    "submitted_by": submitted_by,
                    "routes": routes,
                    "flags": ["uid_reused"] if known[0].uid_reused else [],
                    "reanalysis_of": reanalysis_of,
                    "attempts": 0,
                    "summary": {},
                    "files": [],
                    **inputs,
                },
            )
            tx.execute(sa.insert(job_films), [{"job_id": job_id, "film_id": each} for each in set(ids)])
            tx.execute(sa.update(films).where(films.c.id.in_(ids)).values(staged_until=None))
            lifecycle.add_task(tx, job_id, request.queue)
        job = queries.load(tx, job_id)
    if queued:
        service.announce(request.queue, job_id)
    log.info("job resubmitted" if same else "job queued", job=job_id, analysis=job.analysis, source=source)
    return Submission(job=job, created=not same)


def reanalyse(
    service: Service, job_id: str, request: Request | None = None, *, submitted_by: str | None = None
) -> Job:
    """A new job on the same films, with today's phantoms and algorithms. The old one is left as it is."""
    old = queries.get(service, job_id)
    same_kind = request is None or request.analysis == old.analysis
    return submit(
        service,
        old.film,
        request or old.request,
        others=old.others if same_kind else (),
        mask=old.mask if same_kind else None,
        source="reanalysis",
        submitted_by=submitted_by,
        reanalysis_of=job_id,
    ).job


def retry(service: Service, job_id: str) -> Job:
    """Queue a failed or cancelled job again. One that is already under way is left alone."""
    with service.database.write() as tx:
        job = queries.load(tx, job_id, locked=True)
        if job.state in ("succeeded", "rejected"):
            raise Conflict("already_finished", "The job has its answer. Re-analyse it to get another.")
        if not job.finished:
            return job
        lifecycle.restart(tx, job_id, job.request.queue)
        job = queries.load(tx, job_id)
    service.announce(job.request.queue, job_id)
    log.info("job retried", job=job_id)
    return job


def _check_films(request: Request, others: int, masked: bool) -> None:
    if others >= MAX_FILMS:
        raise InvalidRequest("too_many_films", f"A job takes at most {MAX_FILMS} films.")
    if others and request.analysis == "score":
        raise InvalidRequest("too_many_films", "A scoring job takes one film. Send the others as a batch.")
    if masked and request.analysis != "match":
        raise InvalidRequest("invalid_options", "Only a search takes a mask.")


def _routes(service: Service, names: Sequence[str]) -> dict[str, list[str]]:
    configured = service.site.destinations
    if unknown := set(names) - set(configured):
        raise InvalidRequest("unknown_destination", f"The site file has no destination {min(unknown)}.")
    return {name: list(configured[name].routed_events) for name in names}


def _same_job(tx: sa.Connection, fingerprint: str, candidates: list[str]) -> queries.Row | None:
    """Enrolling another phantom does not make a new job of a film that was already recognised."""
    alike = sa.select(jobs).where(jobs.c.fingerprint == fingerprint).order_by(jobs.c.number.desc())
    for row in tx.execute(alike.with_for_update(key_share=True)).all():
        found = f"{row.phantom}@{row.phantom_version}" if row.phantom_version else row.phantom
        if row.candidates == candidates or (row.state == "succeeded" and found in candidates):
            return row
    return None


def _resubmit(tx: sa.Connection, row: queries.Row, request: Request, routes: dict[str, list[str]]) -> bool:
    """Add any new destinations to a job that exists, and say whether it has been queued again."""
    added = {name: events for name, events in routes.items() if name not in row.routes}
    if added:
        tx.execute(sa.update(jobs).where(jobs.c.id == row.id).values(routes=row.routes | added))
    if row.state in ("failed", "cancelled"):
        lifecycle.restart(tx, row.id, request.queue)
        return True
    if added and row.finished_at:
        job = queries.load(tx, row.id)
        told = {delivery.destination for delivery in job.deliveries}
        untold = {name: events for name, events in added.items() if name not in told}
        route(tx, f"job.{job.state}", lifecycle.payload(job), job.id, untold)
    return False
