"""``mammetry dicom``."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mammetry.errors import InvalidRequest, MammetryError
from mammetry_api.cli._service import data_option, watch_option

if TYPE_CHECKING:
    from mammetry_workers.dicom.destinations import CStoreDestination
    from mammetry_workers.site import Site

DEFAULT_PORT = 11112

config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="MAMMETRY_CONFIG",
    help="The site's TOML file of destinations and DICOM rules.",
)


@click.group()
def command() -> None:
    """Receive films from units, and talk to a PACS."""


@command.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help=f"The port.  [default: {DEFAULT_PORT}]")
@watch_option
@data_option
@config_option
def listen(port: int | None, watch: Path | None, **overrides: object) -> None:
    """Take films by C-STORE, as a process beside `mammetry serve` with the same settings."""
    from mammetry_api.dicom import receiving
    from mammetry_workers.dicom.config import dicom_config
    from mammetry_workers.runners.process import daemon
    from mammetry_workers.settings import Settings

    with daemon(Settings.load(**overrides)) as service:
        host, config = service.settings.host, dicom_config(service)
        asked = next(number for number in (port, config.port, DEFAULT_PORT) if number is not None)
        with receiving(service, host=host, port=asked, watch=watch) as bound:
            click.echo(f"{config.ae_title} is listening on {host} port {bound}")
            service.stopping.wait()


@command.command()
@click.argument("pacs")
@config_option
def echo(pacs: str, config: Path | None) -> None:
    """Check that PACS, a c-store destination of the site file, answers."""
    from mammetry_workers.site import Site

    _pacs(Site.read(config), pacs).echo()
    click.echo(f"{pacs} answers.")


@command.command()
@click.argument("pacs")
@click.option("--patient-id", default="", help="The ID that QC films are filed under; * and ? are wildcards.")
@click.option("--patient-name", default="", help="Or the name, such as 'QC^*'.")
@click.option("--station", default="", help="Only this StationName.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="The first study date.")
@click.option("--until", type=click.DateTime(["%Y-%m-%d"]), help="The last study date.")
@click.option("--move", is_flag=True, help="Have the PACS send to the running listener, in place of C-GET.")
@click.option("--dry-run", is_flag=True, help="Count the series that fit, and fetch nothing.")
@data_option
@config_option
def pull(
    pacs: str,
    patient_id: str,
    patient_name: str,
    station: str,
    since: datetime | None,
    until: datetime | None,
    move: bool,
    dry_run: bool,
    **overrides: object,
) -> None:
    """Fetch earlier QC films from PACS, a c-store destination of the site file, and queue them."""
    from rich.console import Console
    from rich.progress import track

    from mammetry_api.dicom.intake import Intake
    from mammetry_api.dicom.pull import Wanted, fetch, find_series
    from mammetry_workers.logs import configure_logging
    from mammetry_workers.service import Service
    from mammetry_workers.settings import Settings

    configure_logging("warning")
    wanted = Wanted(patient_id, patient_name, station, since, until)
    with Service.open(Settings.load(**overrides)) as service:
        archive = _pacs(service.site, pacs)
        series = find_series(archive, wanted)
        click.echo(f"{len(series)} series found.")
        if dry_run or not series:
            return
        shown = track(series, "Fetching", console=Console(stderr=True), transient=True)
        pulled = fetch(Intake(service), archive, shown, move=move)
    new = "" if move else f", of which {sum(each.created for each in pulled.submissions)} are new"
    click.echo(f"{pulled.sent} films received{new}.")
    if pulled.failed:
        raise MammetryError(
            "pull_incomplete", f"{pulled.failed} objects were not sent. Pulling again is harmless."
        )


def _pacs(site: "Site", name: str) -> "CStoreDestination":
    from mammetry_workers.dicom.destinations import CStoreDestination

    if not isinstance(found := site.destinations.get(name), CStoreDestination):
        names = [other for other, each in site.destinations.items() if isinstance(each, CStoreDestination)]
        advice = f"It has {', '.join(names)}." if names else "Is it given, by --config or MAMMETRY_CONFIG?"
        raise InvalidRequest(
            "unknown_destination", f"The site file has no c-store destination named {name}. {advice}"
        )
    return found
