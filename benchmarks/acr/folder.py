"""A folder of ACR DM films named upright, turned, empty and largest-missing, each .dcm."""

from pathlib import Path

import numpy as np

from benchmarks.acr.digital import totals
from benchmarks.tormam.site import Report, table
from mammetry.scoring import score

NAMES = ("upright", "turned", "empty", "largest-missing")


def is_right(name: str, found: dict[str, list[float]]) -> bool:
    """Whether one film's totals are right, given those of them all."""
    if name in ("empty", "largest-missing"):
        return not any(found[name])
    alike = name == "upright" or np.abs(np.subtract(found[name], found["upright"])).max() <= 0.5
    return bool(alike and np.greater_equal(found[name], (2, 3, 2)).all())


def written(points: list[float]) -> str:
    return " / ".join(f"{each:g}" for each in points)


def examine(folder: Path) -> Report:
    results = {name: score(folder / f"{name}.dcm") for name in NAMES}
    found = {name: totals(result) for name, result in results.items()}
    rows = [
        (
            name,
            written(found[name]),
            "pass" if result.passed else "fail",
            sum(bool(group.grades and group.grades[0]) for group in result.groups),
            f"{result.quality_index:.1f}",
            *(f"{result.measurements[figure].value:.1f}" for figure in ("snr", "cnr")),
        )
        for name, result in results.items()
    ]
    header = ("Film", "Fibres / specks / masses", "Verdict", "Objects seen", "Quality index", "SNR", "CNR")
    return Report(table(header, rows), [f"{name} is wrong" for name in NAMES if not is_right(name, found)])
