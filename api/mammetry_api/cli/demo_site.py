"""A small simulated site for ``mammetry demo --serve``. Each film goes through the service like any other."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from mammetry import simulation
from mammetry.enrolment import enrol
from mammetry_workers import jobs, phantoms
from mammetry_workers.monitoring import choices, review, units
from mammetry_workers.monitoring.clock import local
from mammetry_workers.runners import drain
from mammetry_workers.service import Service

_BY = "demo"
_BASELINE = 10
_TORMAM = "tormam-demo"


@dataclass(frozen=True)
class _Test:
    unit: str
    phantom: str
    days_apart: int
    doses: list[float]
    """One for each film after the baseline's."""
    days_ago: int = 0
    service: str | None = None
    """What was done just after the baseline."""


_TESTS = (
    _Test("Room 1", "acr-dm", 7, [1.0] * 3),
    _Test("Room 1", "flat", 1, [1.0] * 12),
    _Test("Room 2", _TORMAM, 7, [1.0, *(0.988**week for week in range(1, 7))], service="AEC adjusted"),
    _Test("Room 3", "flat", 1, [1.0] * 11 + [0.7]),
    _Test("Van", "flat", 1, [1.0] * 4, days_ago=9),
)


def seed_site(service: Service, progress: Callable[[int, int], object] | None = None) -> None:
    """Give an empty service four units: one sound, one drifting, one that failed today and one overdue.

    ``progress`` is told how many films are done, and of how many.
    """
    if units.everyone(service):
        return
    layouts = {
        _TORMAM: simulation.tormam(seed=1),
        "acr-dm": simulation.acr_dm(),
        "flat": simulation.flat_block(),
    }
    reference = simulation.expose(layouts[_TORMAM], seed=1, dose=8)
    enrolled = enrol(reference.film, reference.regions_csv(), name=_TORMAM)
    phantoms.add(service, _TORMAM, enrolled, added_by=_BY)
    rng, done = np.random.default_rng(0), 0
    total = sum(_BASELINE + len(test.doses) for test in _TESTS)
    for test in _TESTS:
        doses, job_ids = [1.0] * _BASELINE + test.doses, []
        for number, dose in enumerate(doses):
            days = test.days_ago + test.days_apart * (len(doses) - 1 - number)
            film = _expose(layouts[test.phantom], test, dose, local() - timedelta(days, minutes=20), rng)
            request = jobs.ScoreRequest(phantom=test.phantom)
            job_ids.append(jobs.submit(service, jobs.Upload(film), request, submitted_by=_BY).job.id)
            drain(service)
            if progress:
                progress(done := done + 1, total)
        _review(service, test, [jobs.wait(service, job_id, 120).id for job_id in job_ids])


def _expose(
    layout: simulation.Layout, test: _Test, dose: float, taken_at: datetime, rng: np.random.Generator
) -> bytes:
    shot = simulation.expose(
        layout,
        seed=int(rng.integers(2**31)),
        dose=dose * rng.lognormal(0, 0.004),
        angle=0 if test.phantom == "flat" else rng.uniform(-2, 2),
        field=(80, 100) if test.phantom == "flat" else None,
    )
    return shot.dicom(unit=test.unit, acquired_at=taken_at)


def _review(service: Service, test: _Test, job_ids: list[str]) -> None:
    """Do what a physicist would have done by yesterday."""
    films = [review.get(service, review.point_of(service, job_id)) for job_id in job_ids]
    series, unit = films[0].series, films[0].unit_id
    assert series and unit  # noqa: PT018
    choices.set_baseline(
        service, series, [film.point for film in films[:_BASELINE]], "Commissioning.", by=_BY
    )
    review.sign_off_unflagged(service, series, films[-2].observation.taken_at, by=_BY)
    if test.service:
        units.add_note(
            service, unit, test.service, films[_BASELINE].observation.taken_at + timedelta(2), by=_BY
        )
