"""``mammetry serve``."""

import threading
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mammetry_api.cli._out import OUT_FOLDER
from mammetry_api.cli._service import watch_option

if TYPE_CHECKING:
    from mammetry_workers.settings import Settings


@click.command()
@click.option(
    "--data",
    type=OUT_FOLDER,
    help="Where the embedded service keeps its database and files.  [default: your user data folder]",
)
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="The HTTP port; 0 picks a free one.  [default: 8000]"
)
@click.option(
    "--dicom-port", type=click.IntRange(0, 65535), help="Also receive films by C-STORE on this port."
)
@watch_option
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The site's TOML file of destinations and DICOM rules.",
)
def command(dicom_port: int | None, watch: Path | None, **overrides: object) -> None:
    """Run the service: the HTTP API and the web app.

    With nothing configured it is complete in itself, on SQLite, a folder and worker processes of its own, and
    prints a token the first time. With MAMMETRY_BROKER_URL set, it hands the work to `mammetry worker`.
    """
    from mammetry_workers.settings import Settings

    serve(Settings.load(**overrides), dicom_port, watch)


def serve(settings: "Settings", dicom_port: int | None = None, watch: Path | None = None) -> None:
    """Serve until SIGTERM or SIGINT. Then stop taking films, finish what was begun, and return."""
    from mammetry_api.http.server import create_server
    from mammetry_workers.access import first_token
    from mammetry_workers.runners.embedded import running
    from mammetry_workers.runners.process import daemon

    with daemon(settings) as service, ExitStack() as stack:
        server = create_server(service, settings.host, settings.port)
        stack.enter_context(running(service))
        if dicom_port is not None or watch or "dicom" in service.site:
            from mammetry_api.dicom import receiving

            stack.enter_context(receiving(service, host=settings.host, port=dicom_port, watch=watch))
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        click.echo(f"Mammetry is serving on http://{host}:{server.getsockname()[1]}")
        if settings.database_url is None or settings.s3_endpoint is None:
            click.echo(f"Its data is in {settings.data}")
        if token := first_token(service):
            click.echo(f"Administrator's token, shown only this once: {token}")
        threading.Thread(target=server.run, name="http", daemon=True).start()
        service.stopping.wait()
        server.accepting = False
        server.task_dispatcher.shutdown(cancel_pending=False, timeout=10)
