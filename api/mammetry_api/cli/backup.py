"""``mammetry backup``."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mammetry.errors import InvalidRequest, MammetryError
from mammetry_api.cli._out import OUT_FOLDER
from mammetry_api.cli._service import data_option

if TYPE_CHECKING:
    from mammetry_workers.backup import Copied


@click.command(short_help="Copy the service's data, while it runs.")
@click.argument("folder", type=OUT_FOLDER)
@data_option
def command(folder: Path, data: Path | None) -> None:
    """Copy the service's database, films and results into FOLDER, while it runs.

    Give it the same MAMMETRY_* settings as the server. The backup holds the original films, with any patient
    details in them, so keep it as you would keep those.
    """
    from mammetry_workers.backup import back_up
    from mammetry_workers.service import DATABASE_FILE, Service
    from mammetry_workers.settings import Settings

    settings = Settings.load(data=data)
    if settings.database_url is None and not (settings.data / DATABASE_FILE).exists():
        raise InvalidRequest(
            "no_service", f"There is no database in {settings.data}. Name the folder: --data."
        )
    with Service.open(settings) as service:
        report("Backed up", back_up(service, folder, progress))


def progress(keys: Sequence[str]) -> Iterable[str]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(keys, "Copying", console=console, transient=True, disable=not console.is_terminal)


def report(verb: str, copied: "Copied") -> None:
    click.echo(f"{verb} {_some(copied.jobs, 'job')} and {_some(copied.objects, 'stored file')}.")
    if copied.missing:
        message = (
            f"Left out {_some(len(copied.missing), 'missing or damaged file')}, such as {copied.missing[0]}."
        )
        raise MammetryError("object_missing", message)


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'' if count == 1 else 's'}"
