"""The one way in which a task is run, embedded or under Celery."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import structlog

from mammetry.errors import FilmRejected, InvalidRequest, MammetryError
from mammetry_workers.analyses import analyse
from mammetry_workers.analyses.work import Done, PartDone, Split, Work
from mammetry_workers.errors import Unavailable
from mammetry_workers.jobs import lifecycle, protocol, trash
from mammetry_workers.jobs.protocol import Claim, ClaimLost
from mammetry_workers.service import Service

log = structlog.get_logger()


def run(service: Service, claim: Claim) -> None:
    """Do a claimed task and record what came of it. Meanwhile the caller keeps the lease alive."""
    with structlog.contextvars.bound_contextvars(job=claim.job, step=claim.step, attempt=claim.attempt):
        log.info("task started", part=claim.part)
        try:
            record = _attempt(service, claim)
            try:
                _persist(service, record)
            except ClaimLost:
                raise
            except Exception as error:  # noqa: BLE001 - _blame logs it
                _persist(service, _blame(service, claim, error))
        except ClaimLost:
            log.info("task abandoned")
            _clear_up(service, claim)


def _attempt(service: Service, claim: Claim) -> Callable[[], None]:
    """Do the work, and return the step that records it."""
    try:
        work = Work(service, claim)
        match outcome := analyse(work):
            case Done():
                return partial(_succeed, work, outcome)
            case Split():
                return partial(protocol.split, service, claim, outcome.parts, outcome.plan)
            case PartDone():
                return partial(protocol.finish_part, service, claim)
    except ClaimLost:
        raise
    except Exception as error:  # noqa: BLE001 - _blame logs it
        return _blame(service, claim, error)


def _blame(service: Service, claim: Claim, error: Exception) -> Callable[[], None]:
    fail = partial(protocol.fail, service, claim)
    match error:
        case Unavailable():
            log.warning("task put back", cause=error.message)
            time.sleep(service.settings.sweep_seconds / 2)  # or an idle worker would race through the queue
            return partial(protocol.release, service, claim, service.settings.sweep_seconds)
        case FilmRejected() | InvalidRequest():
            return partial(_reject, service, claim, error)
        case MammetryError():
            return partial(fail, error.code, error.message)
        case MemoryError():
            return partial(fail, "out_of_memory", "The worker ran out of memory.")
    log.error("task raised", exc_info=error)
    return partial(
        fail, "internal_error", "Mammetry met a fault of its own. The worker's log has the details."
    )


def _persist(service: Service, record: Callable[[], None]) -> None:
    """Finished work is not thrown away because the database is down."""
    while True:
        try:
            return record()
        except Unavailable as error:
            log.warning("waiting to record a task", cause=error.message)
            time.sleep(service.settings.sweep_seconds / 2)


def _succeed(work: Work, done: Done) -> None:
    with protocol.holding(work.service, work.claim) as tx:
        job = lifecycle.end(
            tx,
            work.job.id,
            "succeeded",
            folder=work.claim.folder,
            files=sorted(work.saved),
            summary=done.summary,
            phantom=done.phantom,
            phantom_version=done.phantom_version,
        )
        if done.on_commit and (changes := done.on_commit(tx, job)):
            lifecycle.change(tx, job.id, **changes)
            job = job.model_copy(update=changes)
        lifecycle.report(tx, job)
    log.info("job succeeded", analysis=job.analysis, verdict=job.verdict)


def _reject(service: Service, claim: Claim, error: MammetryError) -> None:
    with protocol.holding(service, claim) as tx:
        lifecycle.report(tx, lifecycle.end(tx, claim.job, "rejected", error=error.to_dict()))
    log.info("job rejected", code=error.code)


def _clear_up(service: Service, claim: Claim) -> None:
    """Remove this attempt's files, unless it won after all: a commit can succeed and its answer be lost."""
    with suppress(Unavailable):
        with service.database.read() as connection:
            won = protocol.won(connection, claim)
        if not won:
            trash.remove_now(service, claim.folder)
