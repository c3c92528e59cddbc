"""X-ray units: they register themselves, and people name them, retire them and log what was done to them."""

import hashlib
import re
from datetime import datetime

import sqlalchemy as sa

from mammetry.records import Record
from mammetry.trending import Identity
from mammetry.trends import WallClock
from mammetry_workers.access.audit import record_in
from mammetry_workers.database import lock, now, upsert
from mammetry_workers.errors import Conflict, NotFound
from mammetry_workers.monitoring.tables import unit_notes, units
from mammetry_workers.service import Service


class Unit(Record):
    id: int
    name: str
    description: str
    retired: bool

    @property
    def order(self) -> str:
        """Sorts Room 2 before Room 10."""
        return re.sub(r"\d+", lambda number: number[0].zfill(12), self.name.casefold())


class UnitNote(Record):
    text: str
    event_at: WallClock | None
    """When the unit was serviced, if this is a service event."""
    by: str
    at: datetime


_UNITS = sa.select(*(units.c[name] for name in Unit.model_fields))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def register(tx: sa.Connection, identity: Identity) -> int | None:
    """The id of the unit that a header names, which is made if it is new."""
    if identity.key is None:
        return None
    key = digest(identity.key)
    known = sa.select(units.c.id).where(units.c.key == key)
    if tx.scalar(known) is None:
        new = upsert(tx, units).values(key=key, name=identity.name, description=identity.description)
        tx.execute(new.on_conflict_do_nothing())
    return int(tx.execute(known).scalar_one())


def named(tx: sa.Connection, name: str) -> int | None:
    """The id of the unit of this name, which is made if it is new. None if several have the name."""
    lock(tx, f"unit {name.casefold()}")
    ids = [row.id for row in tx.execute(_UNITS) if row.name.casefold() == name.casefold()]
    if not ids:
        ids = list(tx.scalars(sa.insert(units).values(name=name, description="").returning(units.c.id)))
    return ids[0] if len(ids) == 1 else None


def find(connection: sa.Connection, unit_id: int) -> Unit:
    row = connection.execute(_UNITS.where(units.c.id == unit_id)).mappings().first()
    if row is None:
        raise NotFound("unit_not_found", "There is no such unit.")
    return Unit(**row)


def get(service: Service, unit_id: int) -> Unit:
    with service.database.read() as connection:
        return find(connection, unit_id)


def everyone(service: Service) -> list[Unit]:
    with service.database.read() as connection:
        return sorted(
            (Unit(**row) for row in connection.execute(_UNITS).mappings()), key=lambda unit: unit.order
        )


def create(service: Service, name: str, *, by: str) -> Unit:
    """A unit whose films do not name it, such as one that uses film, unless one has the name already."""
    with service.database.write() as tx:
        if (unit_id := named(tx, name)) is None:
            raise Conflict("ambiguous_unit", "Several units have this name already. Rename one of them.")
        record_in(tx, by, "unit.create", str(unit_id))
        return find(tx, unit_id)


def change(service: Service, unit_id: int, *, name: str | None, retired: bool | None, by: str) -> Unit:
    with service.database.write() as tx:
        unit = find(tx, unit_id)
        values = {"name": name or unit.name, "retired": unit.retired if retired is None else retired}
        tx.execute(sa.update(units).where(units.c.id == unit_id).values(values))
        record_in(tx, by, "unit.change", str(unit_id), "retired" if values["retired"] else "in use")
        return find(tx, unit_id)


def add_note(service: Service, unit_id: int, text: str, event_at: datetime | None = None, *, by: str) -> None:
    with service.database.write() as tx:
        find(tx, unit_id)
        tx.execute(
            sa.insert(unit_notes).values(unit_id=unit_id, text=text, event_at=event_at, by=by, at=now())
        )
        record_in(tx, by, "unit.note", str(unit_id))


def notes(service: Service, unit_id: int) -> list[UnitNote]:
    """Newest first."""
    columns = sa.select(*(unit_notes.c[name] for name in UnitNote.model_fields))
    query = columns.where(unit_notes.c.unit_id == unit_id).order_by(unit_notes.c.id.desc())
    with service.database.read() as connection:
        return [UnitNote(**row) for row in connection.execute(query).mappings()]
