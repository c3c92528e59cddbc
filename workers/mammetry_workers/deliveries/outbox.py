"""A delivery is written in the same transaction as its cause, so neither exists without the other."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from mammetry_workers.database import new_id, now
from mammetry_workers.deliveries.destination import Delivery
from mammetry_workers.deliveries.tables import deliveries, subscriptions

PATIENCE_SECONDS = 7 * 86400

COLUMNS = [deliveries.c[name] for name in Delivery.model_fields]

Routes = Mapping[str, Sequence[str]]
"""The destinations that one job names, each with the events that it can carry."""


def enqueue(
    tx: sa.Connection,
    event: str,
    payload: dict[str, Any],
    job_id: str | None = None,
    routes: Routes | None = None,
) -> None:
    """Queue an event for each destination that subscribes to it, or that ``routes`` names."""
    subscribers = tx.scalars(sa.select(subscriptions.c.destination).where(subscriptions.c.event == event))
    route(tx, event, payload, job_id, {**(routes or {}), **{name: [event] for name in subscribers}})


def route(tx: sa.Connection, event: str, payload: dict[str, Any], job_id: str | None, routes: Routes) -> None:
    shared = {"job_id": job_id, "event": event, "payload": payload, "state": "pending", "attempts": 0}
    rows = [
        shared | {"id": new_id(), "destination": name} for name, events in routes.items() if event in events
    ]
    if rows:
        times = {"created_at": now(), "due_at": now(), "give_up_at": now(PATIENCE_SECONDS)}
        tx.execute(sa.insert(deliveries).values(times), rows)


def deliveries_of(connection: sa.Connection, job_ids: Iterable[str]) -> dict[str, list[Delivery]]:
    found: dict[str, list[Delivery]] = defaultdict(list)
    if ids := list(job_ids):
        query = sa.select(*(column for column in COLUMNS if column.name != "payload"))
        query = query.where(deliveries.c.job_id.in_(ids))
        for row in connection.execute(query.order_by(deliveries.c.created_at, deliveries.c.destination)):
            found[row.job_id].append(Delivery(**row._asdict()))
    return found


def count_deliveries(connection: sa.Connection) -> dict[str, int]:
    counts = connection.execute(sa.select(deliveries.c.state, sa.func.count()).group_by(deliveries.c.state))
    return {"pending": 0, "delivered": 0, "failed": 0} | {row[0]: row[1] for row in counts}
