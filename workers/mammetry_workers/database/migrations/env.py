"""Alembic's entry point. ``migrate`` and ``revise`` hand it a connection."""

from typing import Literal

from alembic import context

from mammetry_workers.database.schema import Serial, Timestamp, all_tables


def render(kind: str, item: object, _: object) -> str | Literal[False]:
    """Spell our column types in SQLAlchemy's own terms, so that a revision never depends on our code."""
    if kind == "type" and isinstance(item, Timestamp):
        return "sa.DateTime(timezone=True)"
    if kind == "type" and item is Serial:
        return "sa.BigInteger().with_variant(sa.Integer(), 'sqlite')"
    return False


context.configure(
    connection=context.config.attributes["connection"], target_metadata=all_tables(), render_item=render
)
context.run_migrations()
