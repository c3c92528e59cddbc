"""Removing objects that no row refers to any more, even if the store is down or we die half way."""

from contextlib import suppress

import sqlalchemy as sa

from mammetry_workers.database import now, upsert
from mammetry_workers.errors import Unavailable
from mammetry_workers.jobs.tables import trash
from mammetry_workers.service import Service


def discard(tx: sa.Connection, prefix: str, after: float = 0) -> None:
    """Have everything under ``prefix`` removed that many seconds after this transaction."""
    due = {"due_at": now(after)}
    tx.execute(
        upsert(tx, trash)
        .values(prefix=prefix, **due)
        .on_conflict_do_update(index_elements=["prefix"], set_=due)
    )


def reprieve(tx: sa.Connection, prefix: str) -> None:
    """Keep what is under ``prefix`` after all."""
    if not tx.execute(sa.delete(trash).where(trash.c.prefix == prefix, trash.c.due_at > now())).rowcount:
        raise Unavailable("too_slow", "Storing the film took too long. Send it again.")


def remove_now(service: Service, *prefixes: str) -> None:
    """Remove what has been discarded, without waiting for its turn. If that fails, its turn still comes."""
    with suppress(Unavailable):
        for prefix in prefixes:
            service.store.remove(prefix)


def empty(service: Service) -> None:
    with service.database.read() as connection:
        due = connection.scalars(sa.select(trash.c.prefix).where(trash.c.due_at <= now()).limit(500)).all()
    for prefix in due:
        service.store.remove(prefix)
    if due:
        with service.database.write() as tx:
            tx.execute(sa.delete(trash).where(trash.c.prefix.in_(due), trash.c.due_at <= now()))
