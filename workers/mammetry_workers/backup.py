"""Backup and restore. A backup is a SQLite file and a folder of objects, whatever the service runs on."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Literal

import sqlalchemy as sa
from pydantic import ValidationError

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry_workers.database.schema import all_tables
from mammetry_workers.errors import NotFound
from mammetry_workers.jobs import lifecycle, queries
from mammetry_workers.jobs.films import film_key
from mammetry_workers.jobs.records import UNFINISHED
from mammetry_workers.jobs.removal import delete, purge
from mammetry_workers.jobs.tables import films, jobs, tasks, trash, workers
from mammetry_workers.phantoms.tables import phantoms
from mammetry_workers.service import DATABASE_FILE, Service
from mammetry_workers.settings import Settings

MANIFEST = "backup.json"
_TRANSIENT = (tasks, trash, workers)

Track = Callable[[Sequence[str]], Iterable[str]]


class Copied(Record):
    jobs: int
    objects: int
    missing: tuple[str, ...]
    """Keys that a row refers to, but the store no longer had, or that are damaged in the backup."""


class Manifest(Copied):
    format: Literal[1]
    made_at: datetime
    database_sha256: str
    object_sha256: dict[str, str]


def back_up(service: Service, folder: Path, track: Track = iter) -> Copied:
    """Copy a running service as it is at one moment. The manifest is written last, and marks it as whole."""
    if folder.exists() and any(folder.iterdir()):
        raise InvalidRequest("not_empty", "A backup goes into a new or empty folder.")
    with Service.open(_settings_of(folder)) as copy:
        _copy_rows(service, copy)
        if _copy_objects(service, copy, _keys(copy), track):
            _forget_deleted(service, copy)
        keys = _keys(copy)
        missing = sorted(set(keys) - {*copy.store.keys("films"), *copy.store.keys("jobs")})
        copied = Copied(jobs=_count(copy, jobs), objects=len(keys) - len(missing), missing=tuple(missing))
        digests = {key: _digest(copy.store.open(key)) for key in sorted(set(keys) - set(missing))}
    manifest = Manifest(
        format=1,
        made_at=datetime.now(UTC),
        database_sha256=_digest((folder / DATABASE_FILE).open("rb")),
        object_sha256=digests,
        **dict(copied),
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
    return copied


def restore(service: Service, folder: Path, track: Track = iter) -> Copied:
    """Fill a service that has no films or phantoms. The rows go in last, at once, so it can be run again."""
    manifest = _checked_manifest(folder)
    if _count(service, films) or _count(service, phantoms):
        raise InvalidRequest("not_empty", "This service already has data. Restore into a new one.")
    with tempfile.TemporaryDirectory() as scratch:  # opening an older backup migrates it, so open a copy
        database = shutil.copyfile(folder / DATABASE_FILE, Path(scratch, DATABASE_FILE))
        with Service.open(_settings_of(folder, f"sqlite:///{database}")) as backup:
            keys = _keys(backup)
            missing = _copy_objects(backup, service, keys, track, manifest.object_sha256)
            _copy_rows(backup, service)
    return Copied(jobs=_count(service, jobs), objects=len(keys) - len(missing), missing=tuple(missing))


def _checked_manifest(folder: Path) -> Manifest:
    """SQLite takes an empty file for a database, and does not notice most changed bytes."""
    if not (folder / MANIFEST).is_file():
        raise InvalidRequest("not_a_backup", f"The folder has no {MANIFEST}, so it is not a finished backup.")
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        if _digest((folder / DATABASE_FILE).open("rb")) == manifest.database_sha256:
            return manifest
        cause = f"its {DATABASE_FILE} has been cut short or changed"
    except ValidationError:
        cause = f"its {MANIFEST} is damaged, or a later release of Mammetry wrote it"
    except OSError as error:
        cause = f"its {DATABASE_FILE} or {MANIFEST} cannot be read ({error.strerror})"
    raise InvalidRequest("damaged_backup", f"The backup cannot be restored: {cause}.")


def _digest(stream: BinaryIO) -> str:
    """Reads the stream, and closes it."""
    digest = hashlib.sha256()
    with stream:
        while chunk := stream.read(2**20):
            digest.update(chunk)
    return digest.hexdigest()


def _settings_of(folder: Path, database_url: str | None = None) -> Settings:
    return Settings(data=folder, database_url=database_url, broker_url=None, s3_endpoint=None, config=None)


def _count(service: Service, table: sa.Table) -> int:
    with service.database.read() as connection:
        return connection.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


def _copy_rows(source: Service, target: Service) -> None:
    """Replace the target's rows. Jobs that were under way start again."""
    tables = all_tables().sorted_tables
    with source.database.snapshot() as old, target.database.write() as new:
        for table in reversed(tables):
            new.execute(sa.delete(table))
        for table in tables:
            if table not in _TRANSIENT:
                _copy_table(old, new, table)
        for job_id in new.scalars(sa.select(jobs.c.id).where(jobs.c.state.in_(UNFINISHED))).all():
            lifecycle.restart(new, job_id, queries.load(new, job_id).request.queue)


def _copy_table(old: sa.Connection, new: sa.Connection, table: sa.Table) -> None:
    # A JSON column would store None as JSON's null.
    nulls = {
        column.name: sa.null() for column in table.c if column.nullable and isinstance(column.type, sa.JSON)
    }
    rows = old.execute(sa.select(table).order_by(*table.primary_key).execution_options(yield_per=500))
    for batch in rows.mappings().partitions():
        values = [
            {name: nulls.get(name) if cell is None else cell for name, cell in row.items()} for row in batch
        ]
        new.execute(sa.insert(table), values)
    if new.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
        new.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def _keys(service: Service) -> list[str]:
    with service.database.read() as connection:
        keys = [film_key(film_id) for film_id in connection.scalars(sa.select(films.c.id))]
        for folder, names in connection.execute(sa.select(jobs.c.folder, jobs.c.files)):
            keys += [f"{folder}/{name}" for name in names]
    return keys


def _copy_objects(
    source: Service, target: Service, keys: list[str], track: Track, digests: Mapping[str, str] | None = None
) -> list[str]:
    """Copy them, and list those that were not there or do not have their digest."""
    missing = []
    for key in track(keys):
        try:
            if digests is not None and _digest(source.store.open(key)) != digests.get(key):
                missing.append(key)
                continue
            with source.store.open(key) as content:
                target.store.put(key, content)
        except NotFound:
            missing.append(key)
    return missing


def _forget_deleted(source: Service, copy: Service) -> None:
    """What was deleted while the backup ran is deleted from it too."""
    for table, remove in ((jobs, delete), (films, purge)):
        with source.database.read() as now, copy.database.read() as then:
            gone = set(then.scalars(sa.select(table.c.id))) - set(now.scalars(sa.select(table.c.id)))
        for each in gone:
            with suppress(NotFound):
                remove(copy, each)
