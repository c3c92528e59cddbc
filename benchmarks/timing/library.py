"""The library's calls, in a process of their own that has already made each once."""

import json
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import mammetry
from benchmarks.timing.meter import measure
from benchmarks.timing.tables import Features


@contextmanager
def features() -> Iterator[Features]:
    from benchmarks.timing.inputs import BASELINE  # the other process has no use for the simulator

    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pid, warm = pool.apply(os.getpid), set()

        def timed(function, *arguments, **options):
            call = partial(pool.apply, _quietly, (function, arguments, options))
            if (kind := (function, *options, *(a for a in arguments if a in ("acr-dm", "flat")))) not in warm:
                warm.add(kind)
                call()
            return measure(call, pid)

        yield {
            "Read": lambda i: timed(mammetry.read_film, i.tormam),
            "Enrol": lambda i: timed(mammetry.enrol, *i.reference),
            "Score TOR(MAM)": lambda i: timed(mammetry.score, i.tormam, i.phantom),
            "Score ACR": lambda i: timed(mammetry.score, i.acr, "acr-dm"),
            "Score flat": lambda i: timed(mammetry.score, i.flat, "flat"),
            "Recognise": lambda i: timed(mammetry.score, i.acr, known=[i.phantom]),
            "Calibrate": lambda i: timed(_calibrate, i.readings, i.results),
            "Match": lambda i: timed(mammetry.match, i.search[0], [i.search[1]]),
            "Explain": lambda i: timed(_explain, *i.search),
            "Trend": lambda i: timed(_trend, i.results, BASELINE),
            "PDF report": lambda i: timed(_report, i.tormam, i.phantom),
        }


def _quietly(function, arguments, options) -> None:
    """Sending the result to the other process is no part of the call."""
    function(*arguments, **options)


def _scores(results: Path) -> dict[str, dict]:
    return {result.pop("film"): result for result in map(json.loads, results.read_text().splitlines())}


def _calibrate(readings: Path, results: Path) -> None:
    mammetry.calibrate(readings, _scores(results))


def _explain(film: Path, at: str, to: str) -> None:
    from mammetry.matching import comparable_signatures

    options, points = (mammetry.MatchOptions.parse({"at": point}) for point in (at, to))
    (example,), (other,), _ = comparable_signatures(film, options, None, points.at)
    mammetry.explain(example, other)


def _trend(results: Path, baseline: int) -> None:
    from mammetry.reports.unit_pdf import unit_pdf
    from mammetry.trending import trend

    scores = {name: mammetry.Score.model_validate(result) for name, result in _scores(results).items()}
    (unit,) = trend([(name, each, each.acquisition.acquired_at) for name, each in scores.items()], baseline)
    unit_pdf(unit)


def _report(path: Path, phantom: Path) -> None:
    from mammetry.reports.film_pdf import film_pdf
    from mammetry.reports.score import score_files

    score = mammetry.score(film := mammetry.read_film(path), phantom)
    film_pdf(score, overlay=score_files(film, score)["overlay.png"])
