"""Each group lands on the same spot of the phantom, however the film is taken."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

from benchmarks.tormam.site import Report, Site, table
from mammetry import FilmRejected
from mammetry.calibration.simulated import CLICK_ERROR
from mammetry.phantoms.result import Score
from mammetry.simulation import Shot
from mammetry.tables import read_table

LIMIT = 0.2  # mm
CONDITIONS: dict[str, dict[str, Any]] = {
    "any angle, mirrored or not": {},
    "half a turn": {"angle": 180},
    "70 um pixels, magnified 1.12 times": {"pixel_size": 0.07, "magnification": 1.12, "angle": 90},
    "50 um digitised film": {"pixel_size": 0.05, "output": "digitised", "angle": -3},
    "magnified 1.5 times": {"magnification": 1.5, "angle": 272},
    "processed": {"output": "processed"},
    "collimator, label, dust, dead pixels": {
        "collimator": 12,
        "label": True,
        "dust": 200,
        "dead_pixels": 200,
    },
    "edges cut off": {"field": (100, 190), "angle": 4, "mirrored": False, "shift": (3, 8)},
    "5% of the dose": {"dose": 0.05},
    "three times the blur": {"blur": 0.18},
    "five times the blur": {"blur": 0.3},
}


class Outcome(NamedTuple):
    condition: str
    error: float | None
    """The worst group's, in mm. None if the film was rejected."""
    unmeasured: int
    faults: list[str]


def trial(site: Site) -> list[Outcome]:
    reference = site.enrolment[1][0]
    clicks = {
        (row["kind"], row["group"]): reference.to_phantom(row.number("x"), row.number("y"))
        for row in read_table(reference.regions_csv(CLICK_ERROR), ["kind", "group", "x", "y"])
    }
    outcomes = []
    for condition, settings in CONDITIONS.items():
        pose = {"angle": round(site.random.uniform(0, 360), 1), "mirrored": bool(site.random.integers(2))}
        shot = site.expose(**(pose | settings))
        result, name = site.score(shot), site.name(condition, shot)
        if isinstance(result, FilmRejected):
            outcomes.append(Outcome(condition, None, 0, [f"{name}: rejected: {result}"]))
            continue
        error = max(math.dist(shot.to_phantom(g.x, g.y), clicks[g.kind, g.name]) for g in result.groups)
        faults = [f"a group is {error:.2f} mm off"] * (error > LIMIT) + _field_faults(shot, result)
        unmeasured = sum(group.grades is None for group in result.groups)
        outcomes.append(Outcome(condition, error, unmeasured, [f"{name}: {fault}" for fault in faults]))
    return outcomes


def _field_faults(shot: Shot, result: Score) -> list[str]:
    """A group whose middle is outside the field must be unmeasured, and one well inside must be measured."""
    faults = []
    for truth in shot.groups:
        right, bottom = (result.width - truth.x, result.height - truth.y)
        shadow = shot.exposure.collimator / shot.exposure.pixel_size
        inside = min(truth.x, min(truth.y, right, bottom) - shadow) / shot.geometry.scale
        group = result.group(truth.kind, truth.name)
        if inside < 0 and group.grades is not None:
            faults.append(f"{truth.kind} {truth.name} is outside the field but graded {group.grades}")
        if inside > 14 and group.grades is None:
            faults.append(f"{truth.kind} {truth.name} is in the field but not measured: {group.not_measured}")
    return faults


def report(trials: list[list[Outcome]]) -> Report:
    by_condition = defaultdict(list)
    for outcomes in trials:
        for outcome in outcomes:
            by_condition[outcome.condition].append(outcome)
    rows = []
    for condition, outcomes in by_condition.items():
        errors = [outcome.error for outcome in outcomes if outcome.error is not None]
        unmeasured = sum(outcome.unmeasured for outcome in outcomes)
        rows.append(
            (
                condition,
                f"{len(errors)} of {len(outcomes)}",
                f"{max(errors, default=math.nan):.3f}",
                unmeasured,
            )
        )
    text = table(("Film", "Found", "Worst group, mm", "Groups not measured"), rows)
    return Report(text, [fault for outcomes in trials for outcome in outcomes for fault in outcome.faults])
