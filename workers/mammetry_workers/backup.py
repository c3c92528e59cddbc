"""Backup and restore. A backup is a SQLite file and a folder of objects, whatever the service runs on."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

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
    """Keys that a row refers to, but the store no longer had."""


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
    manifest = {"format": 1, "made_at": datetime.now(UTC).isoformat(), **copied.to_dict()}
    (folder / MANIFEST).write_text(json.dumps(manifest))
    return copied


def restore(service: Service, folder: Path, track: Track = iter) -> Copied:
    """Fill a service that has no films or phantoms. The rows go in last, at once, so it can be run again."""
    if not (folder / MANIFEST).is_file():
        raise InvalidRequest("not_a_backup", f"The folder has no {MANIFEST}, so it is not a finished backup.")
    if _count(service, films) or _count(service, phantoms):
        raise InvalidRequest("not_empty", "This service already has data. Restore into a new one.")
    with tempfile.TemporaryDirectory() as scratch:  # opening an older backup migrates it, so open a copy
        database = shutil.copyfile(folder / DATABASE_FILE, Path(scratch, DATABASE_FILE))
        with Service.open(_settings_of(folder, f"sqlite:///{database}")) as backup:
            keys = _keys(backup)
            missing = _copy_objects(backup, service, keys, track)
            _copy_rows(backup, service)
    return Copied(jobs=_count(service, jobs), objects=len(keys) - len(missing), missing=tuple(missing))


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


def _copy_objects(source: Service, target: Service, keys: list[str], track: Track) -> list[str]:
    """Copy them, and list those that were not there."""
    missing = []
    for key in track(keys):
        try:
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
