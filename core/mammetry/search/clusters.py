"""Finding the places where distinct matches gather.

A vessel or a strand of tissue gives a chain of fair matches, which is one structure and no cluster. So a
match counts by its depth: how far the distance must rise before there is a way out of it.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.search.ranking import Distances, best_places, pooled

RADIUS = 5.0
"""In mm. Radiologists call calcifications grouped when they lie within a centimetre of one another."""

SPOTS_PER_CM2 = 1.0
"""How many of the deepest matches are grouped: about one in each window, if they fall by chance."""

MOST_CLUSTERS = 10

_LEAST_DEPTH = 0.25  # of a match's lead over the median: any less is a ripple on a scratch or a strong vessel
_FEWEST_SPOTS, _MOST_SPOTS = 20, 1000  # the largest detectors have 720 cm²
_CANDIDATES_PER_SPOT = 20
_CELLS_ACROSS = 6  # depth is measured on a map pooled until an example is about this wide

Floats = NDArray[np.float64]


class Gathering(NamedTuple):
    """A cluster, in the pixels of the distance map."""

    x: float
    y: float
    radius: float
    score: float
    spots: int


def find_clusters(distances: Distances, pixel_size: float, size: float) -> list[Gathering]:
    """Clusters, best first, of structures that are up to ``size`` mm across."""
    side = max(1, round(size / pixel_size / _CELLS_ACROSS))
    cells, cell_size = pooled(distances, side), side * pixel_size
    area_cm2 = np.count_nonzero(~np.isnan(cells)) * cell_size**2 / 100
    count = min(max(_FEWEST_SPOTS, round(SPOTS_PER_CM2 * area_cm2)), _MOST_SPOTS)
    reach = max(2, round(size / cell_size))

    places = best_places(cells, _CANDIDATES_PER_SPOT * count, max(2, reach * 0.4))
    if not len(places):
        return []
    known = cells[np.isfinite(cells)]
    depths = _depths(np.minimum(cells, known.max()), places, reach)
    depths[depths < _LEAST_DEPTH * (np.median(known) - cells[places[:, 1], places[:, 0]])] = 0
    deepest = np.argsort(-depths, kind="stable")[: min(count, np.count_nonzero(depths > 0))]
    if not deepest.size:
        return []
    # One striking match is no cluster: none counts for more than twice the shallowest that was let in.
    weights = np.minimum(depths[deepest] / depths[deepest[-1]], 2) / 2
    spots = np.minimum((places[deepest] + 0.5) * side - 0.5, np.subtract(distances.shape[::-1], 1))
    return gather(spots, weights, max(RADIUS, 2 * size) / pixel_size, size / pixel_size / 2)


def _depths(cells: Distances, places: NDArray[np.intp], reach: int) -> Floats:
    """How far a flood must rise from each place to get ``reach`` away, or to a better or unsearched cell."""
    ground = np.pad(np.where(np.isnan(cells), -np.inf, cells), reach, constant_values=-np.inf)
    width = 2 * reach + 1
    patches = np.lib.stride_tricks.sliding_window_view(ground, (width, width))[places[:, 1], places[:, 0]]
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    own = patches[:, reach, reach, None, None]
    better = np.where(y * width + x < 0, patches <= own, patches < own)  # so that one spot counts once
    # The patches are stacked into one image. Their rims are fixed, so nothing leaks from one to the next.
    floor = patches.reshape(-1, width)
    water = np.where(better | (np.hypot(x, y) >= reach), patches, np.inf).reshape(-1, width)
    for _ in range(width):
        water = np.maximum(floor, cv2.erode(water, np.ones((3, 3), np.uint8)))
    return np.asarray(water[reach::width, reach] - floor[reach::width, reach], np.float64)


def gather(spots: Floats, weights: Floats, window: float, margin: float) -> list[Gathering]:
    """Move a window from each spot to the centre of those in it. Take the fullest, then the next."""

    def nearness(centres: Floats) -> Floats:
        gaps = np.hypot(*(centres.T[:, :, None] - spots.T[:, None]))
        return np.asarray(np.maximum(1 - (gaps / window) ** 2, 0))

    centres = spots
    for _ in range(5):
        pull = (nearness(centres) > 0) * weights
        centres = np.einsum("cs,sd->cd", pull, spots) / pull.sum(axis=1, keepdims=True)
    shares = nearness(centres) * weights
    found: list[Gathering] = []
    while len(found) < MOST_CLUSTERS:
        scores = shares.sum(axis=1) * (np.count_nonzero(shares, axis=1) > 1)
        if not scores[best := scores.argmax()]:
            break
        members = shares[best] > 0
        radius = max(math.dist(spot, centres[best]) for spot in spots[members]) + margin
        x, y = centres[best].tolist()
        found.append(Gathering(x, y, radius, float(scores[best]), int(members.sum())))
        shares[:, members] = 0
    return found
