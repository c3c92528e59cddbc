"""The quality index holds still over repeat exposures, and falls when the unit gets worse."""

from typing import Any, NamedTuple

import numpy as np

from benchmarks.tormam.site import Report, Site, table
from mammetry.scoring import score
from mammetry.simulation import Shot

REPEATS = 12
DOSES = (0.25, 0.5, 2.0, 4.0)


class Outcome(NamedTuple):
    seed: int
    index: float
    variation: float
    stated: float
    """The uncertainty that the results claim."""
    flattery: float
    """How much higher the enrolment's own films score."""
    low_dose: float
    blurred: float
    """These two are falls, in standard deviations of the repeats."""
    exponent: float


def trial(site: Site) -> Outcome:
    phantom, references = site.enrolment

    def measured(shot: Shot) -> tuple[float | None, float | None]:
        result = score(shot.film, phantom)
        return result.quality_index, result.quality_index_uncertainty

    def index(**settings: Any) -> float:
        return measured(site.expose(**settings))[0] or np.nan

    repeats, stated = np.array([measured(site.expose()) for _ in range(REPEATS)], float).T
    mean, sd = repeats.mean(), repeats.std(ddof=1)
    own = np.array([measured(shot)[0] for shot in references], float).mean()
    exponent = np.polyfit(np.log(DOSES), np.log([index(dose=dose, electronic_noise=0) for dose in DOSES]), 1)[
        0
    ]
    falls = (mean - index(dose=0.8)) / sd, (mean - index(blur=0.12)) / sd
    return Outcome(site.seed, mean, sd / mean, stated.mean() / mean, own / mean - 1, *falls, exponent)


def report(trials: list[Outcome]) -> Report:
    columns = dict(zip(Outcome._fields, np.array(trials).T, strict=True))
    checks = (
        ("Quality index", "index", "{:.1f}", "", lambda v: True),
        (f"Variation over {REPEATS} repeats", "variation", "{:.2%}", "at most 1.5%", lambda v: v <= 0.015),
        ("Uncertainty that results state", "stated", "{:.2%}", "", lambda v: True),
        ("Enrolment films over new ones", "flattery", "{:+.2%}", "", lambda v: True),
        ("Fall at 80% dose, in SD", "low_dose", "{:.1f}", "over 3", lambda v: v > 3),
        ("Fall at twice the blur, in SD", "blurred", "{:.1f}", "over 3", lambda v: v > 3),
        (
            "Power of dose, 0.25 to 4 times",
            "exponent",
            "{:.3f}",
            "0.5 within 0.03",
            lambda v: abs(v - 0.5) <= 0.03,
        ),
    )
    rows, faults = [], []
    for title, field, form, target, good in checks:
        values = columns[field]
        rows.append((title, *map(form.format, (values.mean(), values.min(), values.max())), target))
        missed = [(trial.seed, value) for trial, value in zip(trials, values, strict=True) if not good(value)]
        faults += [f"layout {seed}: {title}: {form.format(value)}" for seed, value in missed]
    return Report(table(("Over the layouts", "Mean", "Least", "Most", "Target"), rows), faults)
