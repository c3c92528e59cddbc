"""Emptying the outbox: at least once, with back-off, for a week."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sqlalchemy as sa
import structlog

from mammetry.errors import MammetryError
from mammetry_workers.database import lock, now
from mammetry_workers.deliveries.destination import Delivery, Undeliverable
from mammetry_workers.deliveries.outbox import COLUMNS, PATIENCE_SECONDS
from mammetry_workers.deliveries.tables import deliveries, subscriptions
from mammetry_workers.errors import Conflict, NotFound

if TYPE_CHECKING:
    from mammetry_workers.service import Service

_SENDING_SECONDS = 60
_LONGEST_PAUSE = 60

log = structlog.get_logger()


def subscribe(service: Service) -> None:
    """Make the site file's subscriptions the ones in force."""
    wanted = [
        {"event": event, "destination": name}
        for name, destination in service.site.destinations.items()
        for event in set(destination.events)
    ]
    with service.database.write() as tx:
        lock(tx, "subscriptions")
        tx.execute(sa.delete(subscriptions))
        if wanted:
            tx.execute(sa.insert(subscriptions), wanted)


def send_due(service: Service, only: str | None = None) -> int:
    """Try the deliveries that are due, to one destination or to all, and count those that arrive."""
    arrived = 0
    for name in [only] if only else service.site.destinations:
        while not service.stopping.is_set() and (delivery := _take(service, name)):
            if _wanted(service, delivery):
                arrived += _send(service, delivery)
            else:
                with service.database.write() as tx:
                    tx.execute(sa.delete(deliveries).where(deliveries.c.id == delivery.id))
    return arrived


def retry(service: Service, delivery_id: str) -> Delivery:
    """Try a pending or failed delivery again now, and for another week."""
    this = deliveries.c.id == delivery_id
    with service.database.write() as tx:
        state = tx.scalar(sa.select(deliveries.c.state).where(this).with_for_update())
        if state is None:
            raise NotFound("delivery_not_found", "There is no such delivery.")
        if state == "delivered":
            raise Conflict("already_delivered", "The delivery has already arrived.")
        again = sa.update(deliveries).values(state="pending", due_at=now(), give_up_at=now(PATIENCE_SECONDS))
        return Delivery(**tx.execute(again.where(this).returning(*COLUMNS)).one()._asdict())


def _take(service: Service, name: str) -> Delivery | None:
    """The next delivery, put off for long enough that no other sender takes it unless this one dies."""
    due = (
        (deliveries.c.state == "pending")
        & (deliveries.c.destination == name)
        & (deliveries.c.due_at <= now())
    )
    with service.database.read() as connection:
        first = connection.scalar(
            sa.select(deliveries.c.id).where(due).order_by(deliveries.c.due_at).limit(1)
        )
    if first is None:
        return None
    taking = sa.update(deliveries).values(attempts=deliveries.c.attempts + 1, due_at=now(_SENDING_SECONDS))
    with service.database.write() as tx:
        row = tx.execute(taking.where(due, deliveries.c.id == first).returning(*COLUMNS)).first()
    return None if row is None else Delivery(**row._asdict())


def _wanted(service: Service, delivery: Delivery) -> bool:
    from mammetry_workers import jobs  # it imports this package

    try:
        job = jobs.get(service, delivery.job_id) if delivery.job_id else None
    except NotFound:
        return False
    return job is None or service.site.destinations[delivery.destination].wants(job)


def _send(service: Service, delivery: Delivery) -> bool:
    about = log.bind(delivery=delivery.id, job=delivery.job_id, destination=delivery.destination)
    try:
        service.site.destinations[delivery.destination].send(service, delivery)
    except MammetryError as error:
        fault = error
    except Exception:  # noqa: BLE001
        about.exception("sender raised")
        fault = MammetryError("internal_error", "Mammetry met a fault of its own. The log has the details.")
    else:
        _record(service, delivery, state="delivered", delivered_at=now(), error=None)
        about.info("delivered")
        return True
    hopeless = sa.true() if isinstance(fault, Undeliverable) else deliveries.c.give_up_at < now()
    pause = min(2 ** min(delivery.attempts - 1, 10), _LONGEST_PAUSE)
    state = sa.case((hopeless, "failed"), else_="pending")
    _record(service, delivery, state=state, due_at=now(pause), error=fault.to_dict())
    about.warning("not delivered", code=fault.code, attempts=delivery.attempts)
    return False


def _record(service: Service, delivery: Delivery, **values: object) -> None:
    undelivered = (deliveries.c.id == delivery.id) & (deliveries.c.state != "delivered")
    with service.database.write() as tx:
        tx.execute(sa.update(deliveries).where(undelivered).values(values))
