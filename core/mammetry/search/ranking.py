"""Picking the best matches out of a distance map, in which NaN means not searched."""

import math

import numpy as np
from numpy.typing import NDArray

from mammetry.compiling import cached

Distances = NDArray[np.float32]


def best_places(distances: Distances, count: int, separation: float) -> NDArray[np.intp]:
    """The (x, y) of up to ``count`` local minima, best first, each ``separation`` or more from any better.

    Equals go in reading order. The worst distance of a map is no match, unless there is nothing else.
    """
    places = _local_minima(distances)
    values = distances.ravel()[places]
    if len(places) > 1:
        keep = values < np.fmax.reduce(distances, axis=None)
        places, values = places[keep], values[keep]
    tried = 8 * count
    while True:  # sorting a whole film's minima would take longer than all the rest
        among = (
            np.flatnonzero(values <= np.partition(values, tried)[tried]) if tried < len(values) else np.s_[:]
        )
        ranked = places[among][np.argsort(values[among], kind="stable")]
        chosen = _separated(ranked, distances.shape, count, float(separation))
        if len(chosen) == count or len(ranked) == len(places):
            return np.column_stack(np.divmod(chosen, distances.shape[1])[::-1])
        tried *= 8


@cached()
def _local_minima(distances: Distances) -> NDArray[np.intp]:
    """The flat index of each finite pixel that has no lower neighbour."""
    height, width = distances.shape
    lowest = np.zeros((height, width), np.bool_)
    column = np.full(width + 2, np.inf, np.float32)
    for y in range(height):
        above, row, below = distances[max(y - 1, 0)], distances[y], distances[min(y + 1, height - 1)]
        for x in range(width):
            column[x + 1] = np.fmin(np.fmin(above[x], row[x]), below[x])
        for x in range(width):
            least = np.fmin(np.fmin(column[x], column[x + 1]), column[x + 2])
            lowest[y, x] = (row[x] == least) & (least < np.inf)
    return np.flatnonzero(lowest)


@cached()
def _separated(ranked: NDArray[np.intp], shape: tuple[int, int], count: int, gap: float) -> NDArray[np.intp]:
    height, width = shape
    taken = np.zeros(shape, np.bool_)
    chosen, found, reach = np.empty(count, np.intp), 0, math.ceil(gap)
    for place in ranked:
        y, x = divmod(place, width)
        if found == count:
            break
        if not taken[y, x]:
            chosen[found] = place
            found += 1
            for v in range(max(y - reach, 0), min(y + reach + 1, height)):
                for u in range(max(x - reach, 0), min(x + reach + 1, width)):
                    taken[v, u] |= (u - x) ** 2 + (v - y) ** 2 < gap**2
    return chosen[:found]


def pooled(distances: Distances, side: int) -> Distances:
    """The least distance in each block of ``side`` x ``side`` pixels, so that no small match is lost."""
    for _ in range(2 * (side > 1)):
        least = distances[::side].copy()
        for offset in range(1, side):
            rows = distances[offset::side]
            np.fmin(least[: len(rows)], rows, out=least[: len(rows)])
        distances = least.T
    return np.ascontiguousarray(distances)
