"""The work of ``mammetry submit``: sending films a few at a time, and collecting what became of them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import click
from rich.progress import Progress

from mammetry.errors import FilmRejected
from mammetry_api.cli._films import out_folders
from mammetry_api.client import Client, Job, RequestRefused

_UPLOADS_AT_ONCE = 3


@dataclass
class Sent:
    name: str
    job: Job | None
    outcome: dict[str, Any]
    reason: str = ""

    def lines(self, others: Sequence[tuple[str, str | FilmRejected]]) -> list[dict[str, Any]]:
        """What to print, with the names that the user gave in place of the service's ids."""
        if others and self.outcome.get("status") == "matched":
            results = iter(self.outcome.get("results", [self.outcome]))
            return [
                _named(name, next(results) if isinstance(stored, str) else _rejection(stored))
                for name, stored in others
            ]
        return [_named(self.name, self.outcome)]

    def describe(self, line: dict[str, Any]) -> str:
        said = [line.get("status") or line["state"]]
        if error := line.get("error"):
            said = [f"{said[0]}. {error['message'].rstrip('.')}"]
        elif "totals" in line:
            said = [f"scored as {line['phantom']}"]
            said += [
                f"{kind} {'incomplete' if n is None else f'{n:g}'}" for kind, n in line["totals"].items()
            ]
            said += [] if line["quality_index"] is None else [f"quality index {line['quality_index']:.2f}"]
            said += [] if line["passed"] is None else ["pass" if line["passed"] else "FAIL"]
            said += [f"{line['calibration']['origin']} grades"] if line.get("calibration") else []
        elif "matches" in line:
            said += [f"{len(line[what])} {what}" for what in ("matches", "clusters")]
        if self.job and self.job.verdict:
            said.append(f"verdict {self.job.verdict}")
        job = f" (job {self.job.id})" if self.job else ""
        reason = self.reason and f"\n  {self.reason}"
        return f"{click.format_filename(line['film'])}: {', '.join(said)}{job}{reason}"


def _named(name: str, outcome: dict[str, Any]) -> dict[str, Any]:
    return {"film": name} | {key: value for key, value in outcome.items() if key != "film"}


def _rejection(error: FilmRejected) -> dict[str, Any]:
    return {"status": "rejected", "error": error.to_dict()}


def store_film(client: Client, name: str) -> str | FilmRejected:
    try:
        return client.store(name)
    except FilmRejected as error:
        return error


def send_films(client: Client, names: list[str], options: dict[str, Any], bars: Progress) -> Iterator[Sent]:
    def send(name: str) -> Sent:
        try:
            job = client.submit(name, **options)
        except FilmRejected as error:
            return Sent(name, None, _rejection(error))
        bad_end = {"status": job.state, "error": job.error} if job.state == "rejected" else {}
        return Sent(name, job, {"id": job.id, "state": job.state, **bad_end})

    bar = bars.add_task("Sending", total=len(names))
    pool = ThreadPoolExecutor(_UPLOADS_AT_ONCE)
    try:
        for film in pool.map(send, names):
            bars.advance(bar)
            yield film
    finally:
        pool.shutdown(cancel_futures=True)
    bars.remove_task(bar)


def _reason(client: Client, job: Job) -> str:
    """Why the verdict is an alarm, if it is one and the token's role may read that."""
    if job.verdict not in (None, "ok", "no_baseline"):
        with suppress(RequestRefused):
            return str(client.get(f"/v1/jobs/{job.id}/review").json()["judgement"]["reason"])
    return ""


def await_results(client: Client, sent: list[Sent], out: Path | None, bars: Progress) -> Iterator[Sent]:
    bar = bars.add_task("Analysing", total=len(sent))

    def show(done: int, job: Job) -> None:
        bars.update(bar, completed=done + job.progress)

    for done, (film, folder) in enumerate(zip(sent, out_folders(out, [f.name for f in sent]), strict=True)):
        if film.job:
            film.job = job = client.wait(film.job.id, progress=partial(show, done))
            answered = job.state in ("succeeded", "rejected")
            film.outcome = client.result(job.id) if answered else {"status": job.state, "error": job.error}
            film.reason = _reason(client, job)
            if folder and job.files:
                folder.mkdir(parents=True, exist_ok=True)
                for name in job.files:
                    (folder / Path(name).name).write_bytes(client.file(job.id, name))
        yield film
