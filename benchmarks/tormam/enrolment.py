"""Enrolment finds the details that can be seen and no others, from rough clicks or from none."""

import math
from collections import Counter

from benchmarks.tormam.site import Report, Site, table
from mammetry.enrolment import propose
from mammetry.scoring import score

PLAIN = 5.0
"""A detail with this ideal detectability on one film should be found on the mean of four."""
NEAR = {"particles": 0.2, "filament": 1.0, "disk": 0.5}  # mm

Counts = Counter[tuple[str, str]]


def trial(site: Site) -> tuple[Counts, list[str]]:
    phantom, shots = site.enrolment
    shot, counts, faults = shots[0], Counts(), []
    result = score(shot.film, phantom)
    proposal = {(click.kind, click.group): click for click in propose([each.film for each in shots]).clicks}
    for truth in shot.groups:
        kind, near = truth.kind, NEAR[truth.kind] * shot.geometry.scale
        found = [(detail.x, detail.y) for detail in result.group(kind, truth.name).details]
        plain = [(detail.x, detail.y) for detail in truth.details if detail.detectability >= PLAIN]
        counts[kind, "plain"] += len(plain)
        counts[kind, "found"] += min(
            sum(any(math.dist(a, b) < near for b in found) for a in plain), len(found)
        )
        counts[kind, "false"] += sum(
            all(math.dist((t.x, t.y), b) >= near for t in truth.details) for b in found
        )
        if click := proposal.get((kind, truth.name)):
            right = math.dist((click.x, click.y), (truth.x, truth.y)) < 4 * shot.geometry.scale
            counts[kind, "right" if right else "wrong"] += 1
            faults += [f"layout {site.seed}: {kind} {truth.name} is proposed in the wrong place"] * (
                not right
            )
        else:
            counts[kind, "faint"] += 1
    return counts, faults


def report(trials: list[tuple[Counts, list[str]]]) -> Report:
    counts = sum((found for found, _ in trials), Counts())
    rows = [
        (
            kind,
            f"{counts[kind, 'found']} of {counts[kind, 'plain']}",
            *(counts[kind, key] for key in ("false", "right", "wrong", "faint")),
        )
        for kind in NEAR
    ]
    header = (
        "Detail",
        "Plain ones found",
        "Misplaced",
        "Groups proposed rightly",
        "Wrongly",
        "Named as too faint",
    )
    return Report(table(header, rows), [fault for _, faults in trials for fault in faults])
