"""Scoring many films on all cores, with the results in the order given."""

import json
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cv2
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

from mammetry.cores import usable_cores
from mammetry.errors import FilmRejected
from mammetry.films import read_film
from mammetry.films.film import check_pixel_size
from mammetry.grading import CalibrationSource, FeatureChoice, load_calibration
from mammetry.phantoms.result import Score
from mammetry.scoring import PhantomSource, load_phantom, score
from mammetry_api.cli._out import write_files
from mammetry_api.cli._start import start_quickly

_FILMS_A_PROCESS = 2
"""Processes start side by side, which adds the time of scoring about this many films."""
_FILES = ("overlay.png", "details.csv", "report.pdf", "variance.png", "nps.png", "nps.csv")


@dataclass(frozen=True)
class _Task:
    phantoms: Sequence[PhantomSource]
    pixel_size: float | None
    calibration: CalibrationSource
    features: FeatureChoice
    pdf: bool

    def __call__(self, name: str, folder: Path | None) -> Score | FilmRejected:
        try:
            film = read_film(name, pixel_size=self.pixel_size)
            result = score(
                film,
                self.phantoms[0] if len(self.phantoms) == 1 else None,
                known=self.phantoms,
                pixel_size=self.pixel_size,
                calibration=self.calibration,
                features=self.features,
            )
        except FilmRejected as error:
            if folder:
                _write(folder, {"result.json": json.dumps(as_json(None, error), indent=2).encode()})
            return FilmRejected(error.code, error.message)  # without the traceback, which holds the pixels
        if folder:
            from mammetry.reports.score import score_files

            files = score_files(film, result)
            if self.pdf:
                from mammetry.reports.film_pdf import film_pdf

                files["report.pdf"] = film_pdf(result, overlay=files["overlay.png"])
            _write(folder, files)
        return result


def score_films(
    names: Sequence[str],
    phantoms: Sequence[PhantomSource] = (),
    *,
    pixel_size: float | None = None,
    calibration: CalibrationSource = None,
    features: FeatureChoice = "best",
    folders: Sequence[Path | None] | None = None,
    pdf: bool = False,
) -> Iterator[tuple[str, Score | FilmRejected]]:
    """Each film with its outcome. With no phantom or with several, each film is recognised."""
    check_pixel_size(pixel_size)
    loaded = [load_phantom(phantom) for phantom in phantoms]
    task = _Task(
        loaded, pixel_size, None if calibration is None else load_calibration(calibration), features, pdf
    )
    processes = min(usable_cores(), len(names) // _FILMS_A_PROCESS)
    console = Console(stderr=True)
    with ExitStack() as stack:
        arguments = names, folders or [None] * len(names)
        outcomes: Iterator[Score | FilmRejected] = map(task, *arguments)
        if processes > 1:
            pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_worker)
            stack.callback(pool.shutdown, cancel_futures=True)
            outcomes = pool.map(task, *arguments)
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        quiet = not console.is_terminal
        bar = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=quiet)
        counter = bar.add_task("Scoring", total=len(names))
        for name in names:
            with ExitStack() if quiet else bar:  # the bar is away while the caller prints
                outcome = next(outcomes)
            bar.advance(counter)
            yield name, outcome


def as_json(name: str | None, outcome: Score | FilmRejected) -> dict[str, object]:
    body: dict[str, object] = dict(outcome.to_dict())
    if isinstance(outcome, FilmRejected):
        body = {"status": "rejected", "error": body}
    return body if name is None else {"film": name, **body}


def _start_worker() -> None:
    start_quickly()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    threadpool_limits(1)


def _write(folder: Path, files: dict[str, bytes]) -> None:
    """An earlier run's files go, so that no old picture stands beside a new result."""
    if (folder / "result.json").exists():
        for name in _FILES:
            (folder / name).unlink(missing_ok=True)
    write_files(folder, files)
