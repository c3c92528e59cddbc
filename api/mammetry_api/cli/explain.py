"""``mammetry explain``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mammetry_api.cli import match
from mammetry_api.cli._out import OUT_FOLDER, write_files
from mammetry_api.cli._service import print_table

if TYPE_CHECKING:
    from mammetry.transport import Explanation

_AS_IN_MATCH = (
    "at",
    "pixel_size",
    "in_pixel_size",
    "scales",
    "polarity",
    "method",
    "fraction",
    "rotations",
    "filter",
)
_SHOWN_MOVES = 10


@click.command(params=[option for option in match.command.params if option.name in _AS_IN_MATCH])
@click.argument("film")
@click.option("--to", metavar="X,Y", required=True, help="The pixel to compare with the example.")
@click.option("--in", "other", metavar="FILM", help="The film that --to lies in, if it is not FILM.")
@click.option(
    "--out",
    metavar="DIR",
    type=OUT_FOLDER,
    help="Write the picture and the whole plan here.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the explanation as one JSON object.")
def command(film: str, to: str, other: str | None, out: Path | None, as_json: bool, **given: Any) -> None:
    """Show why a pixel matches an example.

    With the options of a `mammetry match`, it gives that search's distance at the pixel, and the plan that
    carries the nearest example's signature onto the pixel's.

    \b
    Example:
      mammetry explain film.dcm --at 570,872 --to 612,787 --out why
    """
    from mammetry import read_film
    from mammetry.errors import InvalidRequest
    from mammetry.matching import comparable_signatures
    from mammetry.search import MatchOptions
    from mammetry.transport import Matcher, explain

    options = MatchOptions.parse({name: value for name, value in given.items() if value is not None})
    try:
        (point,) = MatchOptions.parse({"at": to}).at
    except InvalidRequest:
        raise click.UsageError("--to takes X,Y in whole pixels, such as 612,787.") from None
    if options.in_pixel_size is not None and other is None:
        raise click.UsageError("--in-pixel-size goes with --in. For FILM, give --pixel-size.")
    source = read_film(film, pixel_size=options.pixel_size)
    target = (
        None if other is None else read_film(other, pixel_size=options.in_pixel_size or options.pixel_size)
    )
    examples, (signature,), bands = comparable_signatures(source, options, target, [point])

    measure = options.model_dump(include={"method", "rotations", "fraction"})
    nearest = 0
    if len(examples) > 1:
        nearest = min(range(len(examples)), key=lambda n: float(Matcher(examples[n], **measure)(signature)))
    explanation, at = explain(examples[nearest], signature, **measure), options.at[nearest]

    if out is not None:
        from mammetry.reports.explanation import FILES, explanation_files

        if {(out / name).resolve() for name in FILES} & {Path(film).resolve(), Path(other or film).resolve()}:
            raise click.UsageError("A result would replace one of the films. Choose another --out.")
        write_files(out, explanation_files(explanation, bands, [(source, *at), (target or source, *point)]))
    if as_json:
        click.echo(
            json.dumps(
                {"film": other or film, "at": at, "to": point, "bands": bands, **explanation.to_dict()}
            )
        )
        return
    click.echo("From the example at {},{} to {},{}:".format(*at, *point))
    _show(explanation, bands)
    if out is not None:
        click.echo(f"\nThe picture and the whole plan are in {click.format_filename(out)}")


def _show(explanation: "Explanation", bands: tuple[float, ...]) -> None:
    degrees = 180 / len(explanation.example[0])
    click.echo(
        f"distance {explanation.distance:.3f} by {explanation.method}, with {explanation.fraction:.0%} of "
        f"the example matched, turned by {explanation.rotation * degrees:g} degrees.\n"
    )

    def name(scale: int, orientation: int) -> str:
        return f"{bands[scale]:g} mm, {orientation * degrees:g} deg"

    if moves := explanation.moves[:_SHOWN_MOVES]:
        rows = [(name(*m.source), name(*m.target), f"{m.mass:.4g}", f"{m.cost:.2f}") for m in moves]
        print_table(("From", "To", "Mass", "Cost of a unit"), rows)
        click.echo(f"The heaviest {len(moves)} of {len(explanation.moves)} moves.")
