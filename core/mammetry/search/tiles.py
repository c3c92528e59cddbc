"""Measuring a strip of a film one tile at a time, so that memory does not grow with the film.

All threads work on the same tile, so neither does it grow with the number of cores. The sieve gives a tile
exactly the signatures that one pass over the film would, so there are no seams.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from mammetry.films import Film
from mammetry.regions import Region
from mammetry.search.area import Mask
from mammetry.search.plan import SearchPlan
from mammetry.search.watch import Watch
from mammetry.transport import Matcher

TILE_SIDE = 1024
"""With every band, a tile's signatures take 330 MB."""


def measure(
    target: Film, plan: SearchPlan, wanted: Mask, top: int, threads: int, watch: Watch
) -> NDArray[np.float32]:
    """The distances of the ``wanted`` pixels of a strip that starts at the row ``top``."""
    options, comparison = plan.options, plan.comparison
    watch.advance()
    sieve = comparison.sieve(target, options)
    examples = np.array(comparison.signatures)
    matcher = Matcher(examples, options.method, options.rotations, options.solver, options.fraction)
    # The other measures have no unit. This one is given in the grey levels of the examples' film.
    unit = comparison.gain * comparison.stretch if options.method == "euclidean" else 1
    distances = np.empty(wanted.shape, np.float32)

    def measure_tile(tile: Region, pool: Executor) -> None:
        planes = sieve.planes(tile._replace(y=top + tile.y), lambda *work: _watched(pool, watch, *work))
        where = wanted[tile.slices]
        pixels = np.flatnonzero(where)
        runs = np.array_split(pixels, math.ceil(len(pixels) / _run_length(plan)))
        found = []
        for run in pool.map(lambda run: matcher(planes.take(run)[:, comparison.first_band :]) / unit, runs):
            found.append(run)
            watch.advance(len(run))
        distances[tile.slices][where] = np.concatenate(found)

    pool = ThreadPoolExecutor(threads if options.solver == "fast" else 1)
    try:
        for tile in _tiles(wanted):
            measure_tile(tile, pool)
    finally:
        pool.shutdown(cancel_futures=True)
    return distances


def _watched(pool: Executor, watch: Watch, task: Callable[[int], None], numbers: range) -> Iterator[None]:
    for _ in pool.map(task, numbers):
        watch.advance()
        yield


def _run_length(plan: SearchPlan) -> int:
    """How many pixels a thread takes at a time: few enough that a search answers its caller promptly."""
    options = plan.options
    if options.method in ("bpm", "euclidean") and options.solver == "fast":
        return 8192
    return max(1, (2048 if options.solver == "fast" else 8) // len(options.at))


def _tiles(wanted: Mask) -> Iterator[Region]:
    """Tiles that cover the wanted pixels, each cut down to those in it."""
    if (whole := _bounds(wanted, Region.within(wanted.shape))) is None:
        return
    for (top, bottom), (left, right) in product(_cuts(whole.y, whole.height), _cuts(whole.x, whole.width)):
        if tile := _bounds(wanted, Region(left, top, right - left, bottom - top)):
            yield tile


def _cuts(start: int, length: int) -> Iterator[tuple[int, int]]:
    count = math.ceil(length / TILE_SIDE)
    return pairwise(start + length * n // count for n in range(count + 1))


def _bounds(wanted: Mask, within: Region) -> Region | None:
    rows, columns = (np.flatnonzero(wanted[within.slices].any(axis=axis)).tolist() for axis in (1, 0))
    if not rows:
        return None
    return Region(
        within.x + columns[0], within.y + rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1
    )
