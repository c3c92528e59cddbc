"""``mammetry match``."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mammetry.errors import FilmRejected
from mammetry.transport.options import METHODS, SOLVERS
from mammetry_api.cli import EXIT_REJECTED
from mammetry_api.cli._films import find_films, out_folders
from mammetry_api.cli._out import OUT_FOLDER, write_files
from mammetry_api.cli._service import print_table

if TYPE_CHECKING:
    from mammetry.search import MatchOptions, Search

_SHOWN_MATCHES, _SHOWN_CLUSTERS = 20, 5


def _choice(*names: str) -> "click.Choice[str]":
    return click.Choice(names, case_sensitive=False)


@click.command()
@click.argument("film")
@click.option(
    "--at", metavar="X,Y", multiple=True, required=True, help="An example pixel of FILM. Repeatable."
)
@click.option(
    "--in",
    "others",
    metavar="FILM",
    multiple=True,
    help="Search this film or folder in place of FILM. Repeatable.",
)
@click.option("--region", metavar="X,Y,W,H", help="Search only this rectangle.")
@click.option("--mask", metavar="IMAGE", help="Search where this image is not 0, in place of the breast.")
@click.option("--whole-film", is_flag=True, help="Search air, labels and borders as well as the breast.")
@click.option(
    "--pixel-size", metavar="MM", type=float, help="The side of a pixel in every film, over any header's."
)
@click.option("--in-pixel-size", metavar="MM", type=float, help="The same, for the --in films alone.")
@click.option(
    "--scales", metavar="MM,MM", help="The least and greatest size to compare.  [default: suits the examples]"
)
@click.option(
    "--polarity", type=_choice("bright", "dark"), default="bright", help="Which structures to look for."
)
@click.option("--method", type=_choice(*METHODS), default="bpm", help="The measure of distance.")
@click.option(
    "--fraction", metavar="F", type=float, help="How much of the example --method partial matches, 0 to 1."
)
@click.option(
    "--solver", type=_choice(*SOLVERS), default="fast", help="All agree. The others need a small --region."
)
@click.option("--rotations/--no-rotations", default=True, help="Match the examples at every orientation.")
@click.option("--filter", metavar="[M|N]", type=_choice("M", "N"), default="M", help="The sieve's filter.")
@click.option(
    "--top", metavar="N", type=int, help="How many matches to list.  [default: 50, of which a table shows 20]"
)
@click.option(
    "--separation",
    metavar="MM",
    type=float,
    help="The least gap between matches.  [default: suits the examples]",
)
@click.option(
    "--out",
    metavar="DIR",
    type=OUT_FOLDER,
    help="Write tables, the map and pictures here.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each searched film.")
def command(
    film: str, others: tuple[str, ...], mask: str | None, out: Path | None, as_json: bool, **given: Any
) -> None:
    """Find structures like the ones at some example pixels.

    X is the column and Y the row, from 0 at the top left of the film as it is stored. With several --in
    films, each has its own folder under --out.

    \b
    Example:
      mammetry match film.dcm --at 570,872 --at 612,787 --out found
    """
    from mammetry.search import MatchOptions

    options = MatchOptions.parse({name: value for name, value in given.items() if value is not None})
    if options.in_pixel_size is not None and not others:
        raise click.UsageError("--in-pixel-size goes with --in. For FILM, give --pixel-size.")
    others = tuple(find_films(others, skip=out))
    names = others or (film,)
    folders = out_folders(out, names)
    if out is not None:
        _spare_inputs(folders, (film, *others, mask or film))
    rejected = False
    for name, folder, outcome in zip(names, folders, _searches(film, others, mask, options), strict=True):
        if isinstance(outcome, FilmRejected):
            rejected = True
            if as_json:
                click.echo(json.dumps({"film": name, "status": "rejected", "error": outcome.to_dict()}))
            else:
                click.echo(f"{click.format_filename(name)}: rejected. {outcome.message}", err=True)
            continue
        if folder is not None:
            _write(outcome, folder)
        if as_json:
            click.echo(json.dumps({"film": name, **outcome.to_dict()}))
        else:
            _show(name, outcome, given["top"] or _SHOWN_MATCHES, folder)
    if rejected:
        raise click.exceptions.Exit(EXIT_REJECTED)


def _searches(
    name: str, others: tuple[str, ...], mask: str | None, options: "MatchOptions"
) -> Iterator["Search | FilmRejected"]:
    from mammetry import match, read_film

    try:
        film = read_film(name, pixel_size=options.pixel_size)
        film.require_pixel_size()
    except FilmRejected as error:
        yield from [FilmRejected(error.code, f"The examples' film: {error.message}") for _ in others] or [
            error
        ]
        return
    for other in others or (None,):
        try:
            with _progress(other or name) as progress:
                found = match(film, options, target=other, mask=mask, progress=progress)
        except FilmRejected as error:
            yield error
        else:
            yield found


@contextmanager
def _progress(name: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, emoji=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(click.format_filename(name, shorten=True)), total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def _spare_inputs(folders: list[Path | None], inputs: tuple[str, ...]) -> None:
    """Find out now, and not after the search, if its files would replace an input."""
    from mammetry.reports.match import FILES

    outputs = {(folder / name).resolve() for folder in folders if folder for name in FILES}
    for name in inputs:
        if Path(name).resolve() in outputs:
            raise click.UsageError(
                f"A result would replace {click.format_filename(name)}. Choose another --out."
            )


def _write(search: "Search", folder: Path) -> None:
    from mammetry.reports.match import match_files

    write_files(folder, match_files(search))


def _show(name: str, search: "Search", top: int, folder: Path | None) -> None:
    result = search.result
    least, most = result.scales
    click.echo(
        f"{click.format_filename(name)}: searched {result.searched_pixels:,} pixels of the {result.area} "
        f"at sizes from {least:g} to {most:g} mm.\n"
    )
    matches = [(rank, m.x, m.y, f"{m.distance:.3f}") for rank, m in enumerate(result.matches[:top], 1)]
    clusters = [
        (rank, c.x, c.y, c.radius, f"{c.score:.1f}", c.matches)
        for rank, c in enumerate(result.clusters[:_SHOWN_CLUSTERS], 1)
    ]
    for header, rows, none in (
        (("Match", "x", "y", "Distance"), matches, "No matches."),
        (("Cluster", "x", "y", "Radius", "Score", "Matches"), clusters, "No clusters."),
    ):
        print_table(header, rows) if rows else click.echo(none)
        click.echo()
    if folder is not None:
        click.echo(f"Tables, the distance map and pictures are in {click.format_filename(folder)}\n")
