"""``mammetry report``: a running service's PDFs and tables."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from mammetry.errors import InvalidRequest
from mammetry_api.cli._out import OUT_FILE

_DAY = click.DateTime(["%Y-%m-%d"])


def _options(function: Callable[..., None]) -> Callable[..., None]:
    url = click.option("--url", help="The service.  [default: MAMMETRY_URL, or http://127.0.0.1:8000]")
    return click.option("--out", type=OUT_FILE, required=True, help="The file to write.")(url(function))


@click.group(short_help="Fetch PDFs and tables from a running service.")
def command() -> None:
    """Fetch reports from a running service, with the token in MAMMETRY_TOKEN.

    With no service, `mammetry score --pdf` and `mammetry trend` write the same reports.
    """


@command.command()
@click.argument("job")
@_options
def film(job: str, out: Path, url: str | None) -> None:
    """Write the PDF of the film that a job scored."""
    from mammetry_api.client import Client

    with Client(url) as client:
        _write(out, client.get(f"/v1/jobs/{quote(job, safe='')}/report.pdf").content)


@command.command()
@click.argument("name")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="The first day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="The last day.")
@_options
def unit(name: str, since: datetime | None, until: datetime | None, out: Path, url: str | None) -> None:
    """Write a unit's record, as a table if --out ends in .csv and otherwise as a PDF.

    NAME is the unit's name or its number.
    """
    from mammetry_api.client import Client

    kind = "csv" if out.suffix.lower() == ".csv" else "pdf"
    with Client(url) as client:
        unit_id = _find(name, client.get("/v1/units").json()["items"])
        period = {"since": since and since.date(), "until": until and until.date()}
        _write(out, client.get(f"/v1/units/{unit_id}/report.{kind}", **period).content)


def _find(name: str, units: list[dict[str, Any]]) -> int:
    named = [unit for unit in units if unit["name"].casefold() == name.strip().casefold()]
    found = named or [unit for unit in units if str(unit["id"]) == name]
    if len(found) != 1:
        choices = ", ".join(f"{unit['name']} ({unit['id']})" for unit in found or units) or "none"
        fault = "Several units have that name. Give a number" if found else "No unit has that name. There are"
        raise InvalidRequest("unknown_unit", f"{fault}: {choices}.")
    return int(found[0]["id"])


def _write(out: Path, content: bytes) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    click.echo(f"Wrote {click.format_filename(out)}")
