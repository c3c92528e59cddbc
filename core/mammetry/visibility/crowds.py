"""Specks that crowd together more than a film's own dust and noise would by chance."""

import math
from collections.abc import Sequence

import numpy as np

from mammetry.blocks import Image, peaks, summit
from mammetry.visibility.detection import THRESHOLDS, Found, lone
from mammetry.visibility.plate import Plate
from mammetry.visibility.shapes import Shape, cover

_CONTRASTS = (THRESHOLDS["point"], 4.5, 6.0)
_LEAST_COUNT = 4
_MOST_SPECKS = 20_000
_LEAST_BREADTH_MM = 0.4


def crowds(
    specks: Image, plate: Plate, circles: Sequence[Shape], known: Sequence[Shape], chance: float
) -> list[list[Found]]:
    """For each circle, its specks if they are a crowd, and otherwise none. ``known`` details are left out."""
    to_blocks = np.array([[1, 0, 0.5 - plate.side / 2], [0, 1, 0.5 - plate.side / 2]]) / plate.side
    size = plate.zone_blocks.shape
    plain = (plate.zone_blocks > 0) & ~cover((shape.mapped(to_blocks) for shape in known), size, 1.8)
    insides = [plain & cover([circle.mapped(to_blocks)], size, 0) for circle in circles]
    elsewhere = plain & ~np.any(insides, axis=0)
    places = peaks(specks, _CONTRASTS[0], radius=max(1, round(0.15 / plate.pixel_size)))
    places = places[:_MOST_SPECKS][lone(specks, places[:_MOST_SPECKS], plate.pixel_size)]
    heights, blocks = specks[places[:, 1], places[:, 0]], tuple((places // plate.side).T[::-1])

    found = []
    for inside in insides:
        share = np.count_nonzero(inside) / max(int(np.count_nonzero(elsewhere)), 1)
        counts = [
            (inside[blocks][heights > at].sum(), elsewhere[blocks][heights > at].sum()) for at in _CONTRASTS
        ]
        crowded = any(n >= _LEAST_COUNT and _tail(n, (others + 1) * share) < chance for n, others in counts)
        chosen = np.flatnonzero(inside[blocks] & crowded)
        if (
            crowded
            and np.linalg.eigvalsh(np.cov(places[chosen].T))[0] < (_LEAST_BREADTH_MM / plate.pixel_size) ** 2
        ):
            chosen = chosen[:0]  # they lie along a scratch
        found.append([Found(Shape(*summit(specks, *places[i]), 0), float(heights[i])) for i in chosen])
    return found


def _tail(count: int, mean: float) -> float:
    """The Poisson chance of at least ``count``."""
    return 1 - sum(math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(count))
