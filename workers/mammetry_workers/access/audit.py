"""The log of who sent, read, changed or deleted what. Entries are only ever added."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, insert, select

from mammetry.records import Record
from mammetry_workers.access.tables import audit_log
from mammetry_workers.database import now
from mammetry_workers.service import Service


class AuditEntry(Record):
    id: int
    at: datetime
    actor: str
    address: str | None
    action: str = Field(description="A noun and a verb, such as job.send.")
    subject: str = Field(description="The id or name of what was acted on.")
    detail: str


class AuditPage(Record):
    items: list[AuditEntry]
    next: str | None = Field(description="The cursor of the next page, if there is one.")


def record(
    service: Service, actor: str, action: str, subject: str, detail: str = "", *, address: str | None = None
) -> None:
    with service.database.write() as tx:
        record_in(tx, actor, action, subject, detail, address=address)


def record_in(
    tx: Connection, actor: str, action: str, subject: str, detail: str = "", *, address: str | None = None
) -> None:
    """Add an entry in the transaction that makes the change."""
    tx.execute(
        insert(audit_log).values(
            at=now(), actor=actor, address=address, action=action, subject=subject, detail=detail
        )
    )


def page(
    service: Service,
    *,
    actor: str | None = None,
    action: str | None = None,
    subject: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    limit: int = 50,
    cursor: int | None = None,
) -> AuditPage:
    """Entries, newest first."""
    query = select(audit_log).order_by(audit_log.c.id.desc()).limit(limit + 1)
    for column, value in {"actor": actor, "action": action, "subject": subject}.items():
        if value is not None:
            query = query.where(audit_log.c[column] == value)
    if since is not None:
        query = query.where(audit_log.c.at >= since)
    if until is not None:
        query = query.where(audit_log.c.at < until)
    if cursor is not None:
        query = query.where(audit_log.c.id < cursor)
    with service.database.read() as connection:
        entries = [AuditEntry(**row) for row in connection.execute(query).mappings()]
    more = len(entries) > limit
    return AuditPage(items=entries[:limit], next=str(entries[limit - 1].id) if more else None)
