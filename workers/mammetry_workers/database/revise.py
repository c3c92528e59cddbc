"""Draft the next migration from the declared tables: ``python -m mammetry_workers.database.revise WHAT``."""

import sys
from pathlib import Path

import sqlalchemy as sa
from alembic import command, config

from mammetry_workers.database.migrate import MIGRATIONS


def revise(message: str, migrations: Path = MIGRATIONS) -> None:
    number = len(list(migrations.glob("versions/[0-9]*.py"))) + 1
    with sa.create_engine("sqlite://").begin() as tx:
        options = config.Config(attributes={"connection": tx})
        options.set_main_option("script_location", str(migrations))
        command.upgrade(options, "head")
        command.revision(options, message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    revise(" ".join(sys.argv[1:]))
