"""Connections and transactions, and telling an outage from a fault of ours."""

import sqlite3
import ssl
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from mammetry.errors import InvalidRequest
from mammetry_workers.errors import Unavailable

_PATIENCE = 15
"""Seconds to wait for a connection, a lock or an answer."""

_SQLITE_OUTAGES = ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "PROTOCOL", "NOTADB", "CORRUPT")
# Connection, read-only standby, sign-in, no such database, deadlock, resources, lock, shutdown, disk.
_POSTGRESQL_OUTAGES = ("08", "25006", "25P03", "28", "3D", "40", "53", "55P03", "57", "58")


class Database:
    def __init__(self, place: str | Path) -> None:
        """``place`` is a URL, or the path of a SQLite file."""
        try:
            parsed = (
                sa.make_url(place) if isinstance(place, str) else sa.URL.create("sqlite", database=str(place))
            )
        except (sa.exc.ArgumentError, ValueError):
            raise InvalidRequest("invalid_setting", "MAMMETRY_DATABASE_URL is not a database URL.") from None
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.engine = _sqlite(parsed) if self.is_sqlite else _postgresql(parsed)
        sa.event.listen(self.engine, "before_cursor_execute", _refuse_nul)
        # SQLite's own wait for the write lock sleeps and retries, which is slow and unfair among threads.
        self._one_writer: AbstractContextManager[Any] = threading.RLock() if self.is_sqlite else nullcontext()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement sees the latest commit."""
        with _outages(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction, on disk when the block ends."""
        with self._one_writer, self.read() as tx, tx.begin():
            tx.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN")
            yield tx

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """A connection on which every statement sees the same moment."""
        with self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ")
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection

    def check(self) -> None:
        with self.read() as connection:
            connection.execute(sa.select(1))

    def close(self) -> None:
        self.engine.dispose()


def _sqlite(url: sa.URL) -> sa.Engine:
    if url.database in (None, "", ":memory:"):
        raise InvalidRequest(
            "invalid_setting", "MAMMETRY_DATABASE_URL must name a file: sqlite:////path/to.db."
        )
    # With no isolation level, the driver begins no transactions of its own.
    options = {"timeout": _PATIENCE, "isolation_level": None}
    engine = sa.create_engine(
        url, connect_args=options, pool_size=8, max_overflow=-1, pool_use_lifo=True, hide_parameters=True
    )

    @sa.event.listens_for(engine, "do_connect")
    def create(*_: Any) -> None:
        file = Path(str(url.database))
        if not file.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.touch(mode=0o600)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON")

    return engine


def _postgresql(url: sa.URL) -> sa.Engine:
    """An engine on pg8000, which spells libpq's ``sslmode`` and ``sslrootcert`` as a context."""
    options: dict[str, Any] = {
        "timeout": 2 * _PATIENCE,
        "application_name": "mammetry",
        "ssl_context": _tls(url.query.get("sslmode", "prefer"), url.query.get("sslrootcert")),
        # A frozen process must not keep a job's row locked.
        "startup_params": {"idle_in_transaction_session_timeout": f"{_PATIENCE}s"},
    }
    return sa.create_engine(
        url.set(drivername="postgresql+pg8000").difference_update_query(["sslmode", "sslrootcert"]),
        connect_args=options,
        isolation_level="AUTOCOMMIT",  # so that a read costs no BEGIN and ROLLBACK
        pool_size=5,
        max_overflow=15,
        pool_timeout=_PATIENCE,
        pool_pre_ping=True,
        pool_use_lifo=True,
        hide_parameters=True,
    )


def _tls(mode: object, authority: object) -> ssl.SSLContext | bool | None:
    if mode in ("verify-ca", "verify-full"):
        context = ssl.create_default_context(cafile=str(authority) if authority else None)
        context.check_hostname = mode == "verify-full"
        return context
    modes: dict[object, bool | None] = {"disable": False, "allow": None, "prefer": None, "require": True}
    if mode not in modes:
        raise InvalidRequest("invalid_setting", "The sslmode in MAMMETRY_DATABASE_URL is not one of libpq's.")
    return modes[mode]


def _refuse_nul(_connection: Any, _cursor: Any, _sql: str, values: Any, *_: Any) -> None:
    """PostgreSQL cannot hold a NUL and SQLite can. Both refuse it here, in the same words."""
    if any(isinstance(value, str) and "\0" in value for value in values):
        raise InvalidRequest("invalid_text", "Text cannot contain a NUL character.")


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except sa.exc.TimeoutError as error:
        raise _unavailable("every connection is busy") from error
    except sa.exc.DBAPIError as error:
        if (cause := _outage(error)) is None:
            raise
        raise _unavailable(cause) from error
    except OSError as error:  # pg8000 lets some socket errors through as they are
        raise _unavailable(error.strerror or "it does not answer") from error


def _outage(error: sa.exc.DBAPIError) -> str | None:
    """What is wrong with the database, or None if the statement was at fault."""
    if isinstance(error.orig, sqlite3.Error):
        name = getattr(error.orig, "sqlite_errorname", "").removeprefix("SQLITE_")
        return str(error.orig) if name.startswith(_SQLITE_OUTAGES) else None
    match error.orig and error.orig.args:
        case ({"C": str(state), "M": str(message)}, *_):
            return message if state.startswith(_POSTGRESQL_OUTAGES) else None
    return "it does not answer" if isinstance(error, sa.exc.InterfaceError) else None


def _unavailable(cause: str) -> Unavailable:
    return Unavailable("database_unavailable", f"The database is unavailable: {cause}.")
