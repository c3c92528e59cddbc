"""``mammetry trend``."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mammetry.errors import FilmRejected
from mammetry_api.cli import EXIT_REJECTED
from mammetry_api.cli._films import find_films
from mammetry_api.cli._out import OUT_FOLDER
from mammetry_api.cli._service import print_table

if TYPE_CHECKING:
    from mammetry.trending import SeriesHistory, UnitHistory

_SHOWN_FILMS = 20


@click.command(short_help="Chart a folder of phantom films, with no server.")
@click.argument("paths", metavar="FOLDER|FILM...", nargs=-1, required=True)
@click.option(
    "--phantom",
    "phantoms",
    metavar="DIR|acr-dm|flat",
    multiple=True,
    help="As for `mammetry score`. With none or several, each film is recognised.",
)
@click.option("--pixel-size", metavar="MM", type=float, help="The side of a pixel, over any header's.")
@click.option(
    "--baseline",
    metavar="N",
    type=click.IntRange(min=1),
    default=10,
    help="How many of each series' first films make its baseline.",
)
@click.option(
    "--out",
    metavar="DIR",
    type=OUT_FOLDER,
    help="Write trend.csv, each unit's PDF and each series' charts here.",
)
@click.option("--json", "json_lines", is_flag=True, help="Print one JSON object a line for each film.")
def command(
    paths: tuple[str, ...],
    phantoms: tuple[str, ...],
    pixel_size: float | None,
    baseline: int,
    out: Path | None,
    json_lines: bool,
) -> None:
    """Score a folder of phantom films and chart each unit over time, with no server.

    Films are sorted into units and series by their headers, and judged by the service's default limits.

    \b
    Example:
      mammetry trend exports/ --phantom my-phantom --out charts
    """
    from mammetry.trending import time_taken, trend
    from mammetry_api.cli._batch import as_json, score_films
    from mammetry_workers.monitoring.clock import local

    names = find_films(paths, skip=out)
    scored, lines, undated = [], {}, 0
    for name, outcome in score_films(names, phantoms, pixel_size=pixel_size):
        if isinstance(outcome, FilmRejected):
            lines[name] = as_json(name, outcome)
            click.echo(f"{click.format_filename(name)}: rejected. {outcome.message}", err=True)
        else:
            taken_at = time_taken(outcome, local())
            dated = taken_at == outcome.acquisition.acquired_at
            undated += not dated
            scored.append((name, outcome, taken_at if dated else _modified(name)))
    if undated:
        click.echo(
            f"Films with no credible time in their headers are charted by their files' times: {undated}.",
            err=True,
        )
    units, rejected = trend(scored, baseline), bool(lines)
    if json_lines:
        lines |= _as_json(units)
        for name in names:
            click.echo(json.dumps(lines.get(name, {"film": name, "status": "duplicate"})))
    else:
        for unit in units:
            for series in unit.series:
                _show(unit, series, baseline)
    if out and units:
        _write(units, out)
        click.echo(f"The charts, reports and table are in {click.format_filename(out)}", err=json_lines)
    elif units and not json_lines:
        click.echo("For charts and reports, add --out DIR.")
    if rejected:
        raise click.exceptions.Exit(EXIT_REJECTED)


def _modified(name: str) -> datetime:
    return datetime.fromtimestamp(Path(name).stat().st_mtime)  # noqa: DTZ006 - local, as a unit's clock is


def _as_json(units: Sequence["UnitHistory"]) -> dict[str, dict[str, object]]:
    return {
        str(point.film): {
            "film": point.film,
            "status": "scored",
            "unit": unit.name,
            "series": series.setup.to_dict(),
            **point.observation.model_dump(mode="json", include={"taken_at", "values", "passed"}),
            **point.judgement.to_dict(),
        }
        for unit in units
        for series in unit.series
        for point in series.points
    }


def _show(unit: "UnitHistory", series: "SeriesHistory", baseline_films: int) -> None:
    from mammetry.reports.wording import change, figure, moment
    from mammetry.trends import FLAGGED, measure

    latest = series.points[-1]
    primary = latest.observation.primary
    click.echo(f"{unit.name}: {series.setup.title}")
    too_few = f"No baseline: that needs more than {baseline_films} sound films. See --baseline."
    click.echo(latest.baseline.summary if latest.baseline else too_few)
    older, recent = series.points[:-_SHOWN_FILMS], series.points[-_SHOWN_FILMS:]
    if older:
        click.echo(
            f"Of {len(series.points)} films, these are the last {_SHOWN_FILMS} and any earlier alarms."
        )
    rows = [
        (
            moment(point.observation.taken_at),
            click.format_filename(str(point.film), shorten=True),
            figure(point.observation.values.get(primary)),
            change(point.judgement.percent),
            point.judgement.label,
        )
        for point in [*(point for point in older if point.judgement.verdict in FLAGGED), *recent]
    ]
    print_table(("Taken", "Film", measure(primary).heading, "Change", "Verdict"), rows)
    click.echo(f"Last film: {latest.judgement.reason}\n")


def _write(units: Sequence["UnitHistory"], out: Path) -> None:
    from mammetry.reports.control_chart import control_chart
    from mammetry.reports.trend_table import trend_csv
    from mammetry.reports.unit_pdf import unit_pdf

    out.mkdir(parents=True, exist_ok=True)
    (out / "trend.csv").write_bytes(trend_csv(units))
    for number, unit in enumerate(units, 1):
        stem = f"{number}-{_slug(unit.name)}"
        (out / f"{stem}.pdf").write_bytes(unit_pdf(unit))
        for index, series in enumerate(unit.series, 1):
            if chart := control_chart(series):
                (out / f"{stem}-{index}-{_slug(series.setup.phantom)}.png").write_bytes(chart)


def _slug(name: str) -> str:
    return "-".join(re.findall(r"\w+", name.lower()))[:40]
