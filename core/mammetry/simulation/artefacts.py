"""What spoils a film: things in the beam that should not be, and faults of the detector."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from mammetry.simulation.exposure import Exposure
from mammetry.simulation.projection import Image, blurred

_LEAD = 0.004  # the fraction of the beam that gets past a collimator blade or a marker, as scatter


@dataclass(frozen=True)
class Defect:
    """A planted fault, in pixels. A row spans the film at ``y``, and a column at ``x``."""

    kind: Literal["dust", "dead_pixel", "row", "column", "blotch"]
    x: int
    y: int
    radius: float = 0.0


def obstruct(beam: Image, exposure: Exposure) -> None:
    """Add the raw patch, collimator shadow and label to a picture of transmission."""
    per_mm = 1 / exposure.pixel_size
    if side := round(exposure.raw_patch * per_mm):
        beam[:side, -side:] = 1
    if exposure.label:
        letters = np.zeros((round(9 * per_mm), round(30 * per_mm)), np.uint8)
        place = (round(per_mm), round(7 * per_mm))
        cv2.putText(
            letters, "R CC", place, cv2.FONT_HERSHEY_SIMPLEX, per_mm / 4, (255,), round(per_mm), cv2.LINE_AA
        )
        inset = round((exposure.collimator + 1) * per_mm)
        under = beam[inset:, : beam.shape[1] - inset][: letters.shape[0], -letters.shape[1] :]
        under *= 1 - letters[: under.shape[0], : under.shape[1]] * np.float32((1 - _LEAD) / 255)
    if width := round(exposure.collimator * per_mm):
        rows, columns = (np.ones((length, 1), np.float32) for length in beam.shape)
        rows[:width] = rows[-width:] = columns[-width:] = 0
        beam *= _LEAD + (1 - _LEAD) * blurred(rows, 0.3 * per_mm) * blurred(columns, 0.3 * per_mm).T


def plant(beam: Image, exposure: Exposure, random: Generator) -> list[Defect]:
    """Add the faults that change a pixel's response, and list them."""
    height, width = beam.shape
    margin = min(round(12 / exposure.pixel_size), height // 4, width // 4)

    def place() -> tuple[int, int]:
        return int(random.integers(margin, width - margin)), int(random.integers(margin, height - margin))

    defects = []
    for _ in range(exposure.dust):
        # Dust lies on the detector, so it is sharper than any particle of the phantom.
        defects.append(Defect("dust", *place(), random.uniform(0.04, 0.1) / exposure.pixel_size))
        _dim(beam, defects[-1], random.uniform(0.15, 0.5))
    for _ in range(exposure.blotches):
        defects.append(Defect("blotch", *place(), random.uniform(1.5, 3) / exposure.pixel_size))
        _dim(beam, defects[-1], random.choice([-1, 1]) * random.uniform(0.03, 0.06))
    for index in range(exposure.dead_lines):
        x, y = place()
        defects.append(Defect("row" if index % 2 else "column", x, y))
        beam[np.s_[y] if index % 2 else np.s_[:, x]] *= random.uniform(0.7, 0.95)
    for _ in range(exposure.dead_pixels):
        x, y = place()
        defects.append(Defect("dead_pixel", x, y))
        beam[y, x] = 0
    return defects


def _dim(beam: Image, defect: Defect, depth: float) -> None:
    """Take a Gaussian dip out of the beam, whose half height is at the defect's radius."""
    reach = int(3 * defect.radius) + 1
    top, left = max(defect.y - reach, 0), max(defect.x - reach, 0)
    under = beam[top : defect.y + reach + 1, left : defect.x + reach + 1]
    y, x = np.indices(under.shape)
    under *= 1 - depth * 0.5 ** (((x + left - defect.x) ** 2 + (y + top - defect.y) ** 2) / defect.radius**2)
