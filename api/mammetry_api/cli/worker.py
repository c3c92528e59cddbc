"""``mammetry worker``."""

from pathlib import Path

import click

from mammetry_api.cli._service import data_option

QUEUES = ("scoring", "matching")


@click.command()
@click.option("--queue", "queues", type=click.Choice(QUEUES), multiple=True, help="Take only this queue.")
@data_option
def command(queues: tuple[str, ...], data: Path | None) -> None:
    """Analyse the films that `mammetry serve` queues.

    Give it the same MAMMETRY_* settings as the server. It runs a Celery worker process for each slot: one
    scoring slot per core, up to four, and one matching slot that uses every core. SIGTERM lets them finish.
    """
    from mammetry_workers.runners.process import daemon
    from mammetry_workers.runners.supervisor import supervising
    from mammetry_workers.settings import Settings

    with daemon(Settings.load(data=data)) as service, supervising(service, sorted(set(queues or QUEUES))):
        if service.settings.embedded:
            click.echo("MAMMETRY_BROKER_URL is not set, so this worker polls the job table.", err=True)
        service.stopping.wait()
