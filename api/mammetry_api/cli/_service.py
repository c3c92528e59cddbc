"""What the commands that work on the service's own database share."""

import getpass
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from mammetry_workers.service import Service

ROLES = click.Choice(["submit", "read", "physicist", "admin"], case_sensitive=False)

data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that `mammetry serve --data` was given, if any.",
)

watch_option = click.option(
    "--watch",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also take the films that appear in this folder.",
)


@contextmanager
def opened(data: Path | None) -> Iterator["Service"]:
    from mammetry_workers.service import Service
    from mammetry_workers.settings import Settings

    settings = Settings.load(data=data)
    if settings.database_url is None:
        click.echo(f"Using the service whose data is in {settings.data}", err=True)
    with Service.open(settings) as service:
        yield service


def operator() -> str:
    """How the audit log names whoever is at this shell."""
    try:
        return f"shell:{getpass.getuser()}"
    except (KeyError, OSError):  # a container's user may have no name
        return "shell:"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(title, overflow="fold") for title in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def _cell(value: object) -> str:
    return (
        f"{value:%Y-%m-%d %H:%M} UTC" if isinstance(value, datetime) else "" if value is None else str(value)
    )
