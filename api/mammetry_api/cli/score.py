"""``mammetry score``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from mammetry.errors import FilmRejected
from mammetry_api.cli import EXIT_REJECTED
from mammetry_api.cli._films import find_films, out_folders
from mammetry_api.cli._out import OUT_FOLDER
from mammetry_api.cli._service import print_table

if TYPE_CHECKING:
    from mammetry.phantoms.result import Score


@click.command()
@click.argument("paths", metavar="FILM|FOLDER...", nargs=-1, required=True)
@click.option(
    "--phantom",
    "phantoms",
    metavar="DIR|acr-dm|flat",
    multiple=True,
    help="An enrolled phantom's folder, a built-in one, or a definition's TOML file. With none or several, "
    "each film is recognised among those given and the built-in ones.",
)
@click.option("--pixel-size", metavar="MM", type=float, help="The side of a pixel, over any header's.")
@click.option("--calibration", metavar="FILE", help="Grade by this calibration, over the phantom's own.")
@click.option(
    "--features",
    type=click.Choice(["best", "paper"], case_sensitive=False),
    default="best",
    help="What TOR(MAM) particles are graded on: paper is delta+ and MGLD.",
)
@click.option(
    "--out",
    metavar="DIR",
    type=OUT_FOLDER,
    help="Write the result, a table and the overlay here; for several films, in a folder each.",
)
@click.option("--pdf", is_flag=True, help="Also write report.pdf under --out.")
@click.option("--json", "json_lines", is_flag=True, help="Print one JSON object a line for each film.")
def command(
    paths: tuple[str, ...],
    phantoms: tuple[str, ...],
    pixel_size: float | None,
    calibration: str | None,
    features: Literal["best", "paper"],
    out: Path | None,
    pdf: bool,
    json_lines: bool,
) -> None:
    """Score films of a test phantom.

    A film that does not show the phantom is rejected, never scored 0, and the rest of the batch goes on.

    \b
    Examples:
      mammetry score today.dcm --phantom my-phantom --out today
      mammetry score exports/ --phantom acr-dm --json
    """
    from mammetry_api.cli._batch import as_json, score_films

    if pdf and out is None:
        raise click.UsageError("--pdf needs --out.")
    names = find_films(paths, skip=out)
    outcomes = score_films(
        names,
        phantoms,
        pixel_size=pixel_size,
        calibration=calibration,
        features=features,
        folders=out_folders(out, names),
        pdf=pdf,
    )
    rejected = 0
    for name, outcome in outcomes:
        rejected += isinstance(outcome, FilmRejected)
        if json_lines:
            click.echo(json.dumps(as_json(name, outcome)))
        elif isinstance(outcome, FilmRejected):
            click.echo(f"{click.format_filename(name)}: rejected. {outcome.message}", err=True)
        else:
            click.echo(f"{click.format_filename(name)}: {_summary(outcome)}")
            if len(names) == 1:
                _show_in_full(outcome)
    if out and not json_lines:
        click.echo(f"The files are in {click.format_filename(out)}")
    if rejected:
        raise click.exceptions.Exit(EXIT_REJECTED)


def _summary(score: "Score") -> str:
    parts = [score.phantom]
    if score.passed is not None:
        parts.append("pass" if score.passed else "FAIL")
    if score.quality_index is not None:
        parts.append(f"quality index {score.quality_index:.2f} +- {score.quality_index_uncertainty or 0:.2f}")
    parts += [
        f"{kind} {'incomplete' if total is None else f'{total:g}'}" for kind, total in score.totals.items()
    ]
    if score.calibration:
        parts.append(f"{score.calibration.origin} grades")
    return ", ".join(parts)


def _show_in_full(score: "Score") -> None:
    from mammetry.reports.wording import figure, grades

    groups = [(group.kind, group.name, grades(group), figure(group.visibility)) for group in score.groups]
    measurements = [(name, figure(m.value), m.unit) for name, m in score.measurements.items()]
    for header, rows in (
        (("Kind", "Group", "Grades", "Visibility"), groups),
        (("Measurement", "Value", "Unit"), measurements),
    ):
        if rows:
            click.echo()
            print_table(header, rows)
    if sentences := score.failures + score.repeat_reasons + score.notes:
        click.echo("\n" + "\n".join(sentences))
