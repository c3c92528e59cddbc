"""``mammetry calibrate``."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry_api.cli import EXIT_REJECTED
from mammetry_api.cli._films import find_films
from mammetry_api.cli._out import OUT_FILE
from mammetry_api.cli._service import print_table

if TYPE_CHECKING:
    from mammetry.calibration import CalibrationReport
    from mammetry.grading import Agreement, Reading


@click.command()
@click.argument("readings", metavar="READINGS.csv", required=False)
@click.argument("paths", metavar="FILM|FOLDER|RESULTS.json...", nargs=-1)
@click.option(
    "--phantom", "phantoms", metavar="DIR", multiple=True, help="The enrolled phantom that the films show."
)
@click.option("--pixel-size", metavar="MM", type=float, help="The side of a pixel, over any header's.")
@click.option("--name", default="site", help="What results will call the calibration.")
@click.option(
    "--out",
    metavar="FILE",
    type=OUT_FILE,
    help="Write the calibration here.",
)
@click.option("--attach", is_flag=True, help="Store it in the phantom, whose films are then graded by it.")
@click.option("--simulated", is_flag=True, help="Take no readings: make the shipped calibration again.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
def command(
    readings: str | None,
    paths: tuple[str, ...],
    phantoms: tuple[str, ...],
    pixel_size: float | None,
    name: str,
    out: Path | None,
    attach: bool,
    simulated: bool,
    as_json: bool,
) -> None:
    """Learn to grade the TOR(MAM) as a site's readers do.

    The CSV has the columns film, kind, group, detail and grade, and may have reader and reading. Give the
    films that it names, or their results from `mammetry score --json` or the service. Agreement is measured
    on films left out of training. Without --out or --attach, only the report is made.

    \b
    Example:
      mammetry calibrate readings.csv films/ --phantom my-phantom --out site.json
    """
    if (simulated and readings) or not (simulated or paths):
        raise click.UsageError("Give a CSV of readings and its films, or else --simulated.")
    if attach and not phantoms:
        raise click.UsageError("--attach needs --phantom.")
    from mammetry.calibration import calibrate
    from mammetry.grading import read_readings
    from mammetry.phantoms.phantom import Phantom

    enrolled = {folder: Phantom.load(folder) for folder in phantoms}
    if out and out.exists() and out.resolve() in {Path(path).resolve() for path in (readings or "", *paths)}:
        raise click.UsageError("--out would overwrite one of the inputs.")
    results: dict[str, Any] = {}
    if readings is None:
        report = _simulated()
    else:
        graded = read_readings(readings)
        results = _results(graded, find_films(paths), phantoms, pixel_size)
        report = calibrate(graded, results, name=name)

    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(report.calibration.to_json())
    for folder, phantom in enrolled.items() if attach else ():
        phantom.with_calibration(report.calibration).save(folder)
    identity = report.calibration.identity
    if as_json:
        click.echo(json.dumps(report.to_dict() | {"calibration": identity.to_dict()}))
    else:
        _show(report)
        places = [click.format_filename(place) for place in (out, *(phantoms if attach else ())) if place]
        kept = f"is in {' and '.join(places)}" if places else "was not kept: add --out or --attach"
        click.echo(f"Calibration {identity.id} ({identity.origin}) {kept}.")
    if any(result.get("status") == "rejected" for result in results.values()):
        raise click.exceptions.Exit(EXIT_REJECTED)


def _results(
    graded: "list[Reading]", files: list[str], phantoms: tuple[str, ...], pixel_size: float | None
) -> dict[str, Any]:
    """The result of each film that was graded. The CSV is checked against the names before any is scored."""
    from mammetry.calibration.pairing import FilmNames
    from mammetry_api.cli._batch import as_json, score_films

    saved = {file for file in files if Path(file).suffix.lower() in (".json", ".jsonl")}
    results = {film: result for file in sorted(saved) for film, result in _saved(Path(file)).items()}
    names = FilmNames([*results, *(file for file in files if file not in saved)])
    wanted = sorted({names.find(reading) for reading in graded})
    if films := [film for film in wanted if film not in results]:
        if not phantoms:
            raise click.UsageError("Films need --phantom.")
        for film, outcome in score_films(films, phantoms, pixel_size=pixel_size):
            results[film] = as_json(film, outcome)
            if isinstance(outcome, FilmRejected):
                click.echo(f"{click.format_filename(film)}: rejected. {outcome.message}", err=True)
    return {film: results[film] for film in wanted}


def _saved(path: Path) -> dict[str, Any]:
    """A file of one JSON object, or of one a line. A result that names no film is named for its file."""
    own_name = path.parent if path.name == "result.json" else path.with_suffix("")
    try:
        text = path.read_text("utf-8-sig")
        results = [json.loads(part) for part in re.split(r"\n(?=\{)", text.strip())]
        return {str(result.get("film", own_name)): result for result in results}
    except (OSError, ValueError, AttributeError):
        raise InvalidRequest("invalid_result", f"{str(path)!r} is not a readable file of results.") from None


def _simulated() -> "CalibrationReport":
    from rich.console import Console
    from rich.progress import Progress

    from mammetry.calibration.simulated import FILMS_EACH, LAYOUTS, simulated_calibration

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Simulating and scoring", total=len(LAYOUTS) * FILMS_EACH)
        return simulated_calibration(lambda: bar.advance(task))


def _show(report: "CalibrationReport") -> None:
    for kind, learned in report.kinds.items():
        click.echo(f"{kind}: {learned.details} graded on {learned.films} films, each film left out in turn\n")
        source = "Readers" if report.calibration.kinds[kind].origin == "site-readers" else "Model labels"
        ways: dict[str, Agreement | None] = {
            " + ".join(trial.features) + " (chosen)" * (trial == learned.best): trial.agreement
            for trial in learned.trials
        }
        ways["constant guess: each group's usual grade"] = learned.constant_guess
        ways["the same reader again"], ways["another reader"] = learned.same_reader, learned.between_readers
        print_table(
            (f"{source} against", "Pairs", "Exact", "Kappa"),
            [
                (way, found.count, f"{found.exact:.1%}", "" if found.kappa is None else f"{found.kappa:.3f}")
                for way, found in ways.items()
                if found
            ],
        )
        click.echo()
        confusion = learned.best.agreement.confusion
        header = (f"{source} gave", *(f"We gave {grade}" for grade in range(len(confusion))))
        print_table(header, [(grade, *counts) for grade, counts in enumerate(confusion)])
        click.echo()
    for note in report.notes:
        click.echo(note)
