"""Putting right what a dead worker or a forgetful broker left behind. Several sweeps may run at once."""

from contextlib import suppress

import sqlalchemy as sa
import structlog

from mammetry_workers.database import now
from mammetry_workers.errors import Unavailable
from mammetry_workers.jobs import protocol
from mammetry_workers.jobs.records import QUEUES
from mammetry_workers.jobs.tables import tasks
from mammetry_workers.service import Service

_MOST_MESSAGES = 1000

log = structlog.get_logger()


class Sweep:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._grace = 0

    def __call__(self) -> None:
        """After the database has been down, living workers get time to renew before leases are judged."""
        settings = self._service.settings
        grace, self._grace = self._grace, round(settings.lease_seconds / settings.sweep_seconds)
        self._service.database.check()
        if not grace:
            reclaim(self._service)
        self._grace = max(grace - 1, 0)
        republish(self._service)


def reclaim(service: Service) -> None:
    """Treat each task whose lease has run out as having crashed."""
    expired = tasks.c.due_at < now()
    with service.database.read() as connection:
        rows = connection.execute(sa.select(tasks).where(tasks.c.state == "running", expired)).all()
    for row in rows:
        with suppress(protocol.ClaimLost):
            protocol.crash(service, protocol.Claim.of(row), "its worker stopped answering", expired)


def republish(service: Service) -> None:
    """Top each of the broker's queues up to the number of tasks that wait, so that it never swells."""
    if service.broker is None:
        return
    for queue in QUEUES:
        waiting = (tasks.c.state == "queued") & (tasks.c.queue == queue) & (tasks.c.due_at <= now(-0.5))
        with suppress(Unavailable):
            with service.database.read() as connection:
                count = connection.execute(sa.select(sa.func.count()).where(waiting)).scalar_one()
                if not count or (lacking := min(count - service.broker.length(queue), _MOST_MESSAGES)) <= 0:
                    continue
                oldest = sa.select(tasks.c.job_id).where(waiting).order_by(tasks.c.queued_at).limit(lacking)
                job_ids = connection.scalars(oldest).all()
            service.broker.publish(queue, job_ids)
            log.info("messages republished", queue=queue, count=len(job_ids))
