"""The ACR DM phantom: no points for nothing, the same points in any pose, fewer at low dose."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from benchmarks.tormam.site import Report, table
from mammetry import simulation
from mammetry.errors import FilmRejected
from mammetry.phantoms.result import Score
from mammetry.scoring import score

KINDS = ("fibre", "specks", "mass")
CONDITIONS: dict[str, dict[str, Any]] = {
    "Any rotation, either way up": {},
    "0.05 mm pixels": {"pixel_size": 0.05},
    "0.07 mm pixels": {"pixel_size": 0.07},
    "0.085 mm pixels": {"pixel_size": 0.085},
    "Raw-beam patch": {"raw_patch": 25},
    "Dust and dead pixels": {"dust": 100, "dead_pixels": 40},
    "Collimator shadow and label": {"collimator": 5, "label": True},
    "Processed": {"output": "processed"},
}


def posed(layout: simulation.Layout, random: np.random.Generator, **settings: Any) -> simulation.Shot:
    pose = {
        "seed": int(random.integers(2**31)),
        "angle": random.uniform(-180, 180),
        "mirrored": bool(random.integers(2)),
        "shift": tuple(random.uniform(-3, 3, 2).tolist()),
        "field": (175, 175),
    }
    return simulation.expose(layout, **(pose | settings))


def totals(result: Score) -> list[float]:
    return [math.nan if (total := result.totals[kind]) is None else total for kind in KINDS]


def spans(rows: Iterable[list[float]]) -> list[str]:
    """Each kind's range of totals."""
    columns = np.array(list(rows)).T
    return [
        f"{low:g}" if low == high else f"{low:g} to {high:g}"
        for low, high in zip(columns.min(1), columns.max(1), strict=True)
    ]


def empty(seed: int, quick: bool) -> Report:
    random, layout, rows, faults = np.random.default_rng([seed, 1]), simulation.acr_dm().without(), [], []
    for dose in (0.1, 0.25, 1, 2, 4):
        results, rejected = [], 0
        for _ in range(1 if quick else 4):
            # Exposures that share a pose share a projection, which is most of the simulator's work.
            pose = {
                "angle": random.uniform(-180, 180),
                "mirrored": False,
                "shift": (0, 0),
                "field": (160, 160),
            }
            for repeat in range(1 if quick else 10):
                dirt = {"dust": 40, "dead_pixels": 20} if repeat % 2 else {}
                output = "processed" if repeat % 5 == 4 else "raw"
                try:
                    results.append(
                        score(posed(layout, random, dose=dose, output=output, **pose, **dirt).film, "acr-dm")
                    )
                except FilmRejected:
                    rejected += 1
        earning = sum(any(map(bool, totals(result))) for result in results)
        seen = sum(bool(group.grades and group.grades[0]) for result in results for group in result.groups)
        rows.append((dose, len(results), rejected, earning, f"{seen} of {18 * len(results)}"))
        faults += [f"{earning} empty inserts earned points at dose {dose}"] * bool(earning)
    header = ("Dose", "Scored", "Rejected", "Earned any point", "Objects listed as seen")
    return Report(table(header, rows), faults)


def invariance(seed: int, quick: bool) -> Report:
    random, layout = np.random.default_rng([seed, 2]), simulation.acr_dm(seed, scatter=3)
    nominal = simulation.acr_dm().groups
    rows, found = [], []
    for name, settings in CONDITIONS.items():
        results, misses = [], []
        for _ in range(1 if quick else 4 if settings else 20):
            shot = posed(layout, random, **settings)
            results.append(result := score(shot.film))
            for group in nominal:
                placed = result.group(group.kind, group.name)
                misses.append(math.dist(shot.to_phantom(placed.x, placed.y), (group.x, group.y)))
        index = np.array([result.quality_index for result in results])
        figures = f"{index.mean():.1f} ± {index.std(ddof=len(index) > 1):.2f}", f"{max(misses):.2f}"
        rows.append((name, len(results), *spans(map(totals, results)), *figures))
        found += map(totals, results)
    header = ("Condition", "Films", "Fibres", "Specks", "Masses", "Quality index", "Worst place, mm")
    spread = np.ptp(found, axis=0)
    faults = [
        f"{kind} totals span {span:g}" for kind, span in zip(KINDS, spread, strict=True) if not span <= 1
    ]
    return Report(table(header, rows), faults)


def dose(seed: int, quick: bool) -> Report:
    random, layout = np.random.default_rng([seed, 3]), simulation.acr_dm(seed, scatter=3)
    rows, means = [], []
    for level in (4, 2, 1, 0.5, 0.25, 0.1):
        results = [score(posed(layout, random, dose=level).film, "acr-dm") for _ in range(1 if quick else 4)]
        means.append(np.mean([[*totals(result), result.quality_index or 0] for result in results], axis=0))
        passed = f"{sum(bool(result.passed) for result in results)} of {len(results)}"
        rows.append((level, *(f"{mean:.1f}" for mean in means[-1]), passed))
    rising = bool((np.diff(means, axis=0) > 0).any())
    header = ("Dose", "Fibres", "Specks", "Masses", "Quality index", "Passed")
    return Report(table(header, rows), ["a mean score rose as the dose fell"] * rising)
