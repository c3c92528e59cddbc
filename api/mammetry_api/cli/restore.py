"""``mammetry restore``."""

from pathlib import Path

import click

from mammetry_api.cli._out import OUT_FOLDER
from mammetry_api.cli._service import opened
from mammetry_api.cli.backup import progress, report


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--data", type=OUT_FOLDER, help="The embedded service's folder.")
def command(folder: Path, data: Path | None) -> None:
    """Fill a new service from the backup in FOLDER.

    The MAMMETRY_* settings say which service. It must have no films or phantoms yet, and its users and tokens
    are replaced by the backup's. An embedded service can be restored into a cluster, and the other way round.
    """
    from mammetry_workers.backup import restore

    with opened(data) as service:
        report("Restored", restore(service, folder, progress))
