"""``mammetry demo``."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mammetry.errors import MammetryError
from mammetry_api.cli._out import OUT_FOLDER, write_files
from mammetry_api.cli._service import print_table

if TYPE_CHECKING:
    from mammetry_api.client import Client, Job
    from mammetry_workers.settings import Settings


@click.command(short_help="Try it on simulated films.")
@click.option(
    "--out",
    type=OUT_FOLDER,
    help="Where to leave the films, the phantom and the pictures.  [default: a new temporary folder]",
)
@click.option("--serve", is_flag=True, help="Open the web app on simulated units with history instead.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="The web app's port, with --serve.")
def command(out: Path | None, serve: bool, port: int) -> None:
    """Simulate films, enrol a phantom, then score and search through the embedded service.

    It needs no server, and leaves any real service and its settings alone.
    """
    with tempfile.TemporaryDirectory(prefix="mammetry-demo-service-") as data:
        if serve:
            _serve(_settings(Path(data), port=port))
        else:
            _tour(
                _settings(Path(data), warm_up=False), out or Path(tempfile.mkdtemp(prefix="mammetry-demo-"))
            )


def _settings(data: Path, **chosen: Any) -> "Settings":
    """Every setting is given, so that none comes from the environment."""
    from mammetry_workers.settings import Settings

    given: dict[str, Any] = dict(Settings.model_construct())
    given.update(data=data, scoring_slots=1, log_level="warning")
    given.update(chosen)
    return Settings(**given)


def _tour(settings: "Settings", out: Path) -> None:
    from mammetry import enrol
    from mammetry.simulation.samples import write_samples

    with _connected(settings) as client:
        click.echo("Simulating films. The first run also compiles the kernels, which takes a minute.")
        samples = write_samples(out / "films")
        searching = client.submit(samples.mammogram, at=[samples.calcification])

        click.echo(f"Enrolling a TOR(MAM) phantom from {len(samples.references)} films.")
        enrol(samples.references, samples.regions, name="demo").save(out / "phantom")
        client.add_phantom("demo", out / "phantom")
        scoring = {film.stem: client.submit(film, phantom="demo") for film in samples.exposures}

        click.echo("\nScores, with the shipped, model-labelled calibration:")
        scores = {name: _collect(client, job, out / "results" / name) for name, job in scoring.items()}
        print_table(
            ["Film", "Quality index", "Particles", "Filaments", "Disks"],
            (
                [name, f"{score['quality_index']:.1f} +- {score['quality_index_uncertainty']:.1f}"]
                + [score["totals"][kind] for kind in ("particles", "filament", "disk")]
                for name, score in scores.items()
            ),
        )

        click.echo(f"\nBest matches to the calcification at {samples.calcification} in a simulated breast:")
        found = _collect(client, searching, out / "results" / "mammogram")
        print_table(
            ["x", "y", "Distance"],
            ([each["x"], each["y"], f"{each['distance']:.3f}"] for each in found["matches"][:6]),
        )

    click.echo("\nPictures:")
    for name in ("overlay.png", "similarity.png"):
        for picture in sorted(out.glob(f"results/*/{name}")):
            click.echo(f"  {picture}")
    click.echo(f"The films and the enrolled phantom are in {out}. For the web app: mammetry demo --serve")


@contextmanager
def _connected(settings: "Settings") -> Iterator["Client"]:
    """A client of an embedded service, whose Flask app is called in this process with no socket."""
    import httpx

    from mammetry_api.client import Client
    from mammetry_api.http import create_app
    from mammetry_workers.access import first_token
    from mammetry_workers.logs import configure_logging
    from mammetry_workers.runners import embedded_service

    configure_logging(settings.log_level)
    with embedded_service(settings) as service:
        transport = httpx.WSGITransport(create_app(service))
        with Client("http://localhost", first_token(service), transport=transport) as client:
            yield client


def _collect(client: "Client", job: "Job", folder: Path) -> dict[str, Any]:
    job = client.wait(job.id)
    if job.error:
        raise MammetryError(job.error["code"], job.error["message"])
    write_files(folder, {name: client.file(job.id, name) for name in job.files})
    return client.result(job.id)


def _serve(settings: "Settings") -> None:
    from rich.console import Console
    from rich.progress import Progress

    from mammetry_api.cli.demo_site import seed_site
    from mammetry_api.cli.serve import serve
    from mammetry_workers.logs import configure_logging
    from mammetry_workers.service import Service

    configure_logging(settings.log_level)
    click.echo("Simulating a few units and their history. It is thrown away when you stop the demo.")
    with Service.open(settings) as service, Progress(console=Console(stderr=True), transient=True) as bar:
        films = bar.add_task("Scoring", total=None)
        seed_site(service, lambda done, total: bar.update(films, completed=done, total=total))
    serve(settings)
