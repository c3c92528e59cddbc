"""``mammetry doctor``."""

from pathlib import Path

import click

from mammetry_api.cli import EXIT_FAULT

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command(short_help="Check the service's set-up, and say what to fix.")
@click.option("--data", type=click.Path(path_type=Path), help="As given to `mammetry serve`.")
@click.option("--config", type=click.Path(path_type=Path), help="As given to `mammetry serve`.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each check.")
def command(data: Path | None, config: Path | None, as_json: bool) -> None:
    """Check everything that the service depends on, and say what to fix.

    Run it where the service runs, with the same settings. The exit status is 1 if any check fails.
    """
    from mammetry_api.checkup import examine

    failed = False
    for finding in examine(data, config):
        failed |= finding.status == "failed"
        if as_json:
            click.echo(finding.model_dump_json())
            continue
        status = click.style(f"{finding.status:8}", fg=_COLOURS[finding.status])
        click.echo(f"{status} {finding.check:17} {finding.message}")
        if finding.fix:
            click.echo(f"{'':27}{finding.fix}")
    if failed:
        raise click.exceptions.Exit(EXIT_FAULT)
