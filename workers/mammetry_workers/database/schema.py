"""What every table shares, and the few pieces of SQL that differ between SQLite and PostgreSQL."""

import hashlib
import pkgutil
import secrets
from datetime import UTC, datetime
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

import mammetry_workers

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""A 64-bit key that counts up by itself. SQLite does that only for a column declared INTEGER."""


class Timestamp(sa.TypeDecorator[datetime]):
    """A moment, read back in UTC. One with no time zone is taken to be in UTC."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))

    process_result_value = process_bind_param


class _Now(FunctionElement[datetime]):
    type = Timestamp()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _sqlite_now(element: _Now, compiler: SQLCompiler, **options: Any) -> str:
    seconds = compiler.process(element.clauses, **options)
    return f"strftime('%Y-%m-%d %H:%M:%f000', 'now', printf('%f seconds', {seconds}))"


@compiles(_Now, "postgresql")
def _postgresql_now(element: _Now, compiler: SQLCompiler, **options: Any) -> str:
    return f"(statement_timestamp() + make_interval(secs => {compiler.process(element.clauses, **options)}))"


def now(seconds: float = 0) -> sa.ColumnElement[datetime]:
    """That many seconds from now on the database's clock, the only one that all processes share."""
    return _Now(sa.literal(float(seconds)))


def new_id() -> str:
    return secrets.token_hex(16)


def lock(tx: sa.Connection, name: str) -> None:
    """Hold a named mutex until the transaction ends. A writer on SQLite already holds the only one."""
    if tx.dialect.name == "postgresql":
        number = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)
        tx.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.literal(number, sa.BigInteger))))


def upsert(tx: sa.Connection, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes ``on_conflict_do_update`` and ``on_conflict_do_nothing``."""
    return postgresql.insert(table) if tx.dialect.name == "postgresql" else sqlite.insert(table)


def all_tables() -> sa.MetaData:
    """``metadata``, once each subpackage's ``tables`` module has declared its part."""
    for package in pkgutil.iter_modules(mammetry_workers.__path__, "mammetry_workers."):
        if package.ispkg and find_spec(f"{package.name}.tables"):
            import_module(f"{package.name}.tables")
    return metadata
