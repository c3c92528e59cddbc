"""``mammetry submit``."""

import copy
import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from mammetry.errors import FilmRejected
from mammetry_api.cli import EXIT_FAULT, EXIT_REJECTED, match
from mammetry_api.cli._films import find_films
from mammetry_api.cli._out import OUT_FOLDER


@click.command()
@click.argument("films", metavar="FILM|FOLDER...", nargs=-1, required=True)
@click.option(
    "--url",
    envvar="MAMMETRY_URL",
    show_envvar=True,
    help="The service's address.  [default: http://127.0.0.1:8000]",
)
@click.option(
    "--token",
    envvar="MAMMETRY_TOKEN",
    show_envvar=True,
    help="Prefer the variable: other users can see arguments.",
)
@click.option("--wait", is_flag=True, help="Wait for the results, and print them.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each film.")
@click.option(
    "--out",
    metavar="DIR",
    type=OUT_FOLDER,
    help="Wait, and save each job's tables and pictures here.",
)
@click.option(
    "--analysis", type=click.Choice(["score", "match"]), help="[default: match with --at, else score]"
)
@click.option("--phantom", metavar="NAME", help="One of the service's phantoms.  [default: recognise it]")
@click.option("--features", type=click.Choice(["best", "paper"]), help="As for `mammetry score`.")
@click.option("--protocol", metavar="NAME", help="The set-up that the films were taken with.")
@click.option("--unit", metavar="NAME", help="The X-ray unit, for films whose tags name none.")
def command(
    films: tuple[str, ...],
    url: str | None,
    token: str | None,
    wait: bool,
    as_json: bool,
    out: Path | None,
    **options: Any,
) -> None:
    """Send films to a running service, to be scored or searched.

    File names are not sent. Sending a film again is harmless: it keeps its job. So after an interruption,
    run the same command again. The options from --at on are those of `mammetry match`.

    \b
    Example:
      mammetry submit exports/ --phantom tormam --wait
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from mammetry_api.cli._submitting import await_results, send_films, store_film
    from mammetry_api.client import Client

    context = click.get_current_context()
    names = find_films(films, skip=out)
    given = {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    }
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    statuses = set()
    with (
        Client(url, token) as client,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars,
    ):
        others = [(name, store_film(client, name)) for name in find_films(given.pop("others", ()), skip=out)]
        given["search_in"] = [stored for _, stored in others if isinstance(stored, str)]
        if others and not given["search_in"]:
            raise FilmRejected("no_films", f"No --in film can be searched. {others[0][1]}")
        if "mask" in given:
            given["mask"] = client.store(given["mask"])
        sent = send_films(client, names, given, bars)
        if wait or out:
            sent = await_results(client, list(sent), out, bars)
        for film in sent:
            for line in film.lines(others):
                statuses.add(line.get("status"))
                bars.stop()
                click.echo(json.dumps(line) if as_json else film.describe(line))
                bars.start()
    if statuses & {"failed", "cancelled", "rejected"}:
        context.exit(EXIT_FAULT if statuses & {"failed", "cancelled"} else EXIT_REJECTED)


for _option in match.command.params:
    if isinstance(_option, click.Option) and _option.name not in {each.name for each in command.params}:
        command.params.append(copy.copy(_option))
        command.params[-1].required = False
