"""Stored phantoms. A reference is a name, for its latest version, or ``name@2``."""

from __future__ import annotations

import codecs
import hashlib
import re
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

import sqlalchemy as sa

from mammetry.errors import InvalidRequest
from mammetry.grading import CalibrationIdentity
from mammetry.records import Record
from mammetry_workers.database import Database, lock, now
from mammetry_workers.errors import NotFound
from mammetry_workers.phantoms.tables import phantoms
from mammetry_workers.service import Service

if TYPE_CHECKING:
    from mammetry.phantoms.phantom import Phantom
    from mammetry.phantoms.scorer import Scorer

BUILT_IN = ("acr-dm", "flat")


class StoredPhantom(Record):
    name: str
    version: int
    kind: str
    id: str
    """The digest that results carry as ``phantom_id``."""
    calibration: CalibrationIdentity | None
    """None where the shipped calibration, or a fixed rule, gives the grades."""
    added_by: str | None
    created_at: datetime

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


_DESCRIBED = sa.select(*(phantoms.c[name] for name in StoredPhantom.model_fields))


def add(
    service: Service, name: str, phantom: Phantom | bytes, *, added_by: str | None = None
) -> StoredPhantom:
    """Store an enrolled phantom, the bytes of its phantom.json, or the bytes of a TOML definition.

    It becomes the name's next version, unless it is the same as the latest.
    """
    with service.database.write() as tx:
        return add_within(tx, name, phantom, added_by)


def add_within(tx: sa.Connection, name: str, phantom: Phantom | bytes, added_by: str | None) -> StoredPhantom:
    from mammetry.phantoms.phantom import Phantom

    check_name(name)
    parsed = _parse(phantom) if isinstance(phantom, bytes) else phantom
    if isinstance(parsed, Phantom):
        content, calibration = parsed.renamed(name).to_bytes(), parsed.calibration
    else:
        assert isinstance(phantom, bytes)
        content, calibration = phantom, None
    sha256 = hashlib.sha256(content).hexdigest()
    lock(tx, f"phantom {name}")
    newest = _DESCRIBED.where(phantoms.c.name == name).order_by(phantoms.c.version.desc()).limit(1)
    last = tx.execute(newest.with_only_columns(phantoms.c.version, phantoms.c.sha256)).first()
    if last is None or last.sha256 != sha256:
        tx.execute(
            sa.insert(phantoms).values(
                name=name,
                version=last.version + 1 if last else 1,
                kind=parsed.kind,
                id=parsed.id,
                calibration=calibration and calibration.identity.to_dict(),
                sha256=sha256,
                content=content,
                added_by=added_by,
                created_at=now(),
            )
        )
    return StoredPhantom(**tx.execute(newest).one()._asdict())


def check_name(name: str) -> None:
    if name.casefold() in BUILT_IN:
        raise InvalidRequest("invalid_name", f"{name} is a built-in phantom. Choose another name.")
    if not re.fullmatch(r"\w([\w .-]{0,62}\w)?", name):
        raise InvalidRequest(
            "invalid_name",
            "A phantom's name is 1 to 64 letters, digits, spaces, dots and dashes. It starts and ends "
            "with a letter or digit.",
        )


def latest(service: Service) -> list[StoredPhantom]:
    """The newest version of each phantom, by name."""
    later = phantoms.alias()
    replaced = sa.exists().where(later.c.name == phantoms.c.name, later.c.version > phantoms.c.version)
    return sorted(_select(service, ~replaced), key=lambda phantom: phantom.name)


def versions(service: Service, name: str) -> list[StoredPhantom]:
    """Newest first."""
    if found := _select(service, phantoms.c.name == name):
        return found
    raise NotFound("unknown_phantom", "No phantom of that name is stored.")


def find(service: Service, reference: str) -> StoredPhantom:
    """The phantom that a request names. If there is none, the request is at fault."""
    name, pinned, version = reference.partition("@")
    for phantom in _select(service, phantoms.c.name == name):
        if not pinned or str(phantom.version) == version:
            return phantom
    known = ", ".join([*(phantom.name for phantom in latest(service)), *BUILT_IN])
    raise InvalidRequest(
        "unknown_phantom", f"There is no phantom of that name and version. There are: {known}."
    )


def load(service: Service, reference: str) -> Phantom | Scorer:
    """What ``mammetry.score`` takes as its phantom."""
    name, _, version = reference.partition("@")
    if re.fullmatch("[0-9]{1,9}", version):
        return _load(service.database, name, int(version))
    return _load(service.database, name, find(service, reference).version)


@lru_cache(maxsize=256)
def _load(database: Database, name: str, version: int) -> Phantom | Scorer:
    this = sa.select(phantoms.c.content).where(phantoms.c.name == name, phantoms.c.version == version)
    with database.read() as connection:
        if (content := connection.scalar(this)) is None:
            raise InvalidRequest("unknown_phantom", "There is no phantom of that name and version.")
    return _parse(content)


def _parse(content: bytes) -> Phantom | Scorer:
    from mammetry.phantoms.drawn import load_drawn
    from mammetry.phantoms.phantom import Phantom

    enrolled = content.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    return Phantom.from_bytes(content) if enrolled else load_drawn(content)


def _select(service: Service, condition: sa.ColumnElement[bool]) -> list[StoredPhantom]:
    with service.database.read() as connection:
        rows = connection.execute(_DESCRIBED.where(condition).order_by(phantoms.c.version.desc()))
        return [StoredPhantom(**row._asdict()) for row in rows]
