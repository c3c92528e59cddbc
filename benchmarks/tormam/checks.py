"""The checks that are run on each simulated layout. Each module has a ``trial`` and a ``report``."""

from typing import Any

import click
import cv2

from benchmarks.tormam import enrolment, false_scores, grades, registration, steadiness
from benchmarks.tormam.site import Report, Site
from mammetry import FilmRejected

CHECKS: dict[str, Any] = {
    "enrolment": enrolment,
    "registration": registration,
    "false-scores": false_scores,
    "steadiness": steadiness,
    "grades": grades,
}


def trials(names: list[str], seed: int) -> dict[str, Any]:
    cv2.setNumThreads(1)
    site, found = Site(seed), {}
    for name in names:
        site.restart(1 + list(CHECKS).index(name))
        try:
            found[name] = CHECKS[name].trial(site)
        except FilmRejected as rejection:
            found[name] = rejection
    click.echo(f"Layout {seed} done", err=True)
    return found


def report(name: str, by_seed: dict[int, dict[str, Any]]) -> Report:
    """A layout on which a good film was rejected is missing from the table, and listed as a fault."""
    found = {seed: each[name] for seed, each in by_seed.items()}
    faults = [
        f"layout {seed}, {name}: {each}" for seed, each in found.items() if isinstance(each, FilmRejected)
    ]
    if done := [each for each in found.values() if not isinstance(each, FilmRejected)]:
        result = CHECKS[name].report(done)
        return Report(result.text, faults + result.faults)
    return Report("No layout got this far.", faults)
