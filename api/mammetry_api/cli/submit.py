"""``mammetry submit``."""

import copy
import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from mammetry.errors import FilmRejected
from mammetry_api.cli import EXIT_FAULT, EXIT_REJECTED, match
from mammetry_api.cli._films import find_films, out_folders

if TYPE_CHECKING:
    from rich.progress import Progress

    from mammetry_api.client import Client, Job

_UPLOADS_AT_ONCE = 3
_ONE_CHECK_AT_A_TIME = threading.Lock()  # it changes the warning filters, which threads share


@click.command()
@click.argument("films", metavar="FILM|FOLDER...", nargs=-1, required=True)
@click.option("--url", envvar="MAMMETRY_URL", show_envvar=True, help="[default: http://127.0.0.1:8000]")
@click.option("--token", envvar="MAMMETRY_TOKEN", show_envvar=True, help="Other users can see arguments.")
@click.option("--wait", is_flag=True, help="Wait for the results, and print them.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each film.")
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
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
    """
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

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
        others = given.pop("others", ())
        given["search_in"] = [client.store(other) for other in others]
        if "mask" in given:
            given["mask"] = client.store(given["mask"])
        sent = _send(client, names, set(films), given, bars)
        if wait or out:
            sent = _finish(client, list(sent), out, bars)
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


@dataclass
class _Sent:
    name: str
    job: "Job | None"
    outcome: dict[str, Any]

    def lines(self, others: Sequence[str]) -> list[dict[str, Any]]:
        """What to print, with the names that the user gave in place of the service's ids."""
        if others and self.outcome.get("status") == "matched":
            results = self.outcome.get("results", [self.outcome])
            return [result | {"film": name} for name, result in zip(others, results, strict=True)]
        return [{"film": None} | self.outcome | {"film": self.name}]

    def describe(self, line: dict[str, Any]) -> str:
        said = [line.get("status") or line["state"]]
        if error := line.get("error"):
            said = [f"{said[0]}. {error['message'].rstrip('.')}"]
        elif "totals" in line:
            said = [f"scored as {line['phantom']}"]
            said += [f"{kind} {total:g}" for kind, total in line["totals"].items() if total is not None]
            said += [f"quality index {line['quality_index']:.2f}"] * (line["quality_index"] is not None)
            said += [] if line["passed"] is None else ["pass" if line["passed"] else "FAIL"]
        elif "matches" in line:
            said += [f"{len(line[what])} {what}" for what in ("matches", "clusters")]
        if self.job and self.job.verdict:
            said.append(f"verdict {self.job.verdict}")
        job = f" (job {self.job.id})" if self.job else ""
        return f"{click.format_filename(line['film'])}: {', '.join(said)}{job}"


def _send(
    client: "Client", names: list[str], named: set[str], options: dict[str, Any], bars: "Progress"
) -> Iterator[_Sent]:
    def send(name: str) -> _Sent:
        try:
            if name not in named:
                _refuse_stray(name)
            job = client.submit(name, **options)
        except FilmRejected as error:
            return _Sent(name, None, {"status": "rejected", "error": error.to_dict()})
        bad_end = {"status": job.state, "error": job.error} if job.state == "rejected" else {}
        return _Sent(name, job, {"id": job.id, "state": job.state, **bad_end})

    with ThreadPoolExecutor(_UPLOADS_AT_ONCE) as pool:
        yield from bars.track(pool.map(send, names), total=len(names), description="Sending")


def _refuse_stray(name: str) -> None:
    """An export's DICOMDIR, letters and viewer are no films, and may name patients: they stay here."""
    from mammetry.films.reading import check_whole

    try:
        with _ONE_CHECK_AT_A_TIME, Path(name).open("rb") as file:
            check_whole(file)
    except FilmRejected as error:
        if error.code == "not_an_image":
            raise
    except OSError:
        pass  # the client will say why it cannot be opened


def _finish(client: "Client", sent: list[_Sent], out: Path | None, bars: "Progress") -> Iterator[_Sent]:
    bar = bars.add_task("Analysing", total=len(sent))

    def show(done: int, job: "Job") -> None:
        bars.update(bar, completed=done + job.progress)

    for done, (film, folder) in enumerate(zip(sent, out_folders(out, [f.name for f in sent]), strict=True)):
        if film.job:
            film.job = job = client.wait(film.job.id, progress=partial(show, done))
            answered = job.state in ("succeeded", "rejected")
            film.outcome = client.result(job.id) if answered else {"status": job.state, "error": job.error}
            if folder and job.files:
                folder.mkdir(parents=True, exist_ok=True)
                for name in job.files:
                    (folder / Path(name).name).write_bytes(client.file(job.id, name))
        yield film
