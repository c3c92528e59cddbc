"""Bringing a database up to this release's tables."""

import fcntl
from pathlib import Path

import sqlalchemy as sa

from mammetry.errors import MammetryError
from mammetry_workers.database.connection import Database
from mammetry_workers.database.schema import lock

MIGRATIONS = Path(__file__).parent / "migrations"


def newest_revision() -> str:
    """Revisions are numbered, and each file's name starts with its number."""
    return max(file.name for file in MIGRATIONS.glob("versions/[0-9]*.py")).partition("_")[0]


def current_revision(database: Database) -> str | None:
    with database.read() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
        return revision


def migrate(database: Database) -> None:
    """Any number of processes may call this at once: one migrates, in one transaction, and the rest wait."""
    current, newest = current_revision(database), newest_revision()
    if current == newest:
        return
    if current and current > newest:
        raise MammetryError(
            "database_too_new",
            "A later release of Mammetry has upgraded this database. Upgrade this one too.",
        )
    from alembic import command, config  # slow to import, and seldom needed

    if database.is_sqlite:
        _use_write_ahead_log(database)
    with database.write() as tx:
        lock(tx, "migration")
        options = config.Config(attributes={"connection": tx})
        options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(options, "head")


def _use_write_ahead_log(database: Database) -> None:
    """SQLite does not wait its turn to change the journal mode, so a lock file makes it."""
    with database.read() as connection, Path(f"{database.engine.url.database}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
