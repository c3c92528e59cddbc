"""Every small, round spot in the wax, light or dark: specks, dust and dead pixels alike."""

import math
from dataclasses import dataclass

import numpy as np

from mammetry.blocks import Image, blur, peaks, sample, summit
from mammetry.registration.pose import Points
from mammetry.visibility.plate import Plate
from mammetry.visibility.statistics import robust_sd, search_threshold

_SPECK_MM = 0.085
_SURROUND_MM = 0.6
_GROUP_MM2 = 140.0
_STRAY_CHANCE = 0.02
"""A spot must be so plain that noise puts one in the area of a group on only this share of films."""
_MOST_SPOTS = 5000


@dataclass(frozen=True, eq=False)
class Spots:
    places: Points
    """Film pixels, plainest first."""
    z: Image
    roughness: float
    """The variance of the slope of the noise that they were found in, per square mm."""
    area: float
    """The square mm that were searched."""


def find_spots(plate: Plate) -> Spots:
    per_mm = 1 / plate.pixel_size
    contrast = blur(plate.flat, _SPECK_MM * per_mm)
    contrast -= blur(plate.flat, max(_SURROUND_MM * per_mm, 6))
    rows, columns = (axis * plate.side for axis in np.nonzero(plate.empty_blocks[:, :-1]))
    noise = robust_sd(contrast[rows, columns])
    slope = robust_sd(contrast[rows, columns + 1] - contrast[rows, columns]) / noise * per_mm
    contrast /= noise
    found = peaks(np.abs(contrast), search_threshold(_GROUP_MM2 * slope**2, _STRAY_CHANCE))
    found = found[:_MOST_SPOTS]
    z = contrast[found[:, 1], found[:, 0]]
    alone = _alone(contrast, found, z, per_mm) if len(found) else np.zeros(0, bool)
    places = [
        np.add(summit(np.abs(contrast[y - 1 : y + 2, x - 1 : x + 2]), 1, 1), (x - 1, y - 1))
        for x, y in found[alone].clip(1, np.array(contrast.shape[::-1]) - 2).tolist()
    ]
    area = np.count_nonzero(plate.usable) / per_mm**2
    return Spots(np.reshape(places, (-1, 2)) + np.array([plate.left, plate.top]), z[alone], slope**2, area)


def _alone(contrast: Image, places: Image, z: Image, per_mm: float) -> Image:
    """Which peaks are not part of a line or a rim, nor the halo of something plainer."""
    turns = np.arange(32) * (2 * math.pi / 32)
    spokes = np.column_stack([np.cos(turns), np.sin(turns)])[:, None] * np.linspace(0.5, 1.7, 5)[:, None]
    around = sample(contrast, places[:, None] + spokes.reshape(-1, 2) * per_mm).reshape(len(z), 32, 5)
    on_line = np.median(around / z[:, None, None], axis=2).max(axis=1) > 0.25 + 1.2 / np.abs(z)
    alone = ~on_line
    for index in np.flatnonzero(alone):
        near = np.abs(places[:index] - places[index]).max(axis=1) < 1.5 * per_mm
        alone[index] = (
            not (np.abs(z[:index][near]) > 2 * abs(z[index])).any()
            and not (np.abs(places[:index][near] - places[index]).max(axis=1) < 0.45 * per_mm).any()
        )
    return np.asarray(alone)
