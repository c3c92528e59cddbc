"""The shipped calibration: simulated films, labelled by a rule on what the simulator knows of them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any

import numpy as np
from numpy.random import Generator

from mammetry import simulation
from mammetry.calibration.fitting import CalibrationReport, calibrate
from mammetry.enrolment import enrol
from mammetry.grading import Reading
from mammetry.phantoms.phantom import Phantom
from mammetry.scoring import score
from mammetry.simulation import Layout, Shot

LABEL_STEPS = {"particles": (2.5, 5.0, 10.0), "filament": (5.0, 10.0, 20.0), "disk": (5.0, 10.0, 20.0)}
"""The ideal detectability that earns 1, 2 and 3.

A lone detail is just seen at Rose's 5, and each doubling earns a grade. Particles are judged by the mean of
their group, and need half as much because they are seen together.
"""

LAYOUTS = range(1000, 1010)
"""Tests and benchmarks keep clear of these seeds."""
FILMS_EACH = 12
CLICK_ERROR = 2.0  # mm


def model_readings(film: str, shot: Shot) -> Iterator[Reading]:
    """The grades that follow from a film's truth. Its pixels play no part."""
    for group in shot.groups:
        detectability = fmean([detail.detectability for detail in group.details] or [0])
        grade = bisect_right(LABEL_STEPS[group.kind], detectability)
        for detail in range({"particles": 1, "filament": 4, "disk": 3}[group.kind]):
            yield Reading(film, group.kind, group.name, detail + 1, grade)


def repositioned(random: Generator) -> dict[str, Any]:
    """The settings of a new exposure, with the phantom put down by hand much as before."""
    shift = random.uniform(-2, 2, 2).tolist()
    return {"seed": int(random.integers(2**31)), "angle": random.uniform(-2, 2), "shift": tuple(shift)}


def enrolled(
    layout: Layout, random: Generator, films: int = 4, **settings: Any
) -> tuple[Phantom, list[Shot]]:
    """Enrol a simulated phantom as a site would, from ordinary films and rough clicks on the first."""
    shots = [simulation.expose(layout, **repositioned(random), **settings) for _ in range(films)]
    return enrol([shot.film for shot in shots], shots[0].regions_csv(CLICK_ERROR)), shots


def simulated_calibration(advance: Callable[[], object] = lambda: None) -> CalibrationReport:
    """Score films of many layouts on many kinds of unit, calling ``advance`` after each."""
    readings, scores = list[Reading](), {}
    for seed in LAYOUTS:
        layout, random = simulation.tormam(seed), np.random.default_rng(seed)
        unit = _unit(seed, random)
        phantom, _ = enrolled(layout, random, **unit)
        for index, dose in enumerate(
            np.geomspace(0.2, 3.2, FILMS_EACH) * random.uniform(0.88, 1.13, FILMS_EACH)
        ):
            name = f"{seed}-{index}"
            shot = simulation.expose(layout, dose=float(dose), **repositioned(random), **unit)
            scores[name] = score(shot.film, phantom)
            readings += model_readings(name, shot)
            advance()
    return calibrate(readings, scores, name="shipped", origin="model-labelled")


def _unit(seed: int, random: Generator) -> dict[str, Any]:
    pixel_size, output = (
        (0.1, "raw"),
        (0.07, "raw"),
        (0.085, "processed"),
        (0.1, "raw"),
        (0.05, "digitised"),
    )[seed % 5]
    blur = random.uniform(0.05, 0.08)
    return {
        "pixel_size": pixel_size,
        "output": output,
        "blur": blur,
        "noise_blur": blur * random.uniform(0.3, 0.7),
    }
