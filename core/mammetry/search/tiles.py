"""Measuring a strip of a film one tile at a time, so that memory does not grow with the film.

All threads work on the same tile, so neither does it grow with the number of cores. The sieve gives a tile
exactly the signatures that one pass over the film would, so there are no seams.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from mammetry.films import Film
from mammetry.regions import Region
from mammetry.search.area import Mask
from mammetry.search.options import MatchOptions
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
        every = sieve.signatures(tile._replace(y=top + tile.y), partial(_watched, pool, watch))
        pixels, where, out = every[:, :, comparison.first_band :], wanted[tile.slices], distances[tile.slices]

        def measure_run(run: tuple[slice, slice]) -> int:
            out[run] = matcher(pixels[run], where[run]) / unit
            return int(np.count_nonzero(where[run]))

        for count in pool.map(measure_run, _runs(tile, plan.options)):
            watch.advance(count)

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


def _runs(tile: Region, options: MatchOptions) -> Iterator[tuple[slice, slice]]:
    """The pieces of a tile that a thread takes: small enough that a search answers its caller promptly."""
    if options.solver == "fast" and options.method in ("bpm", "euclidean"):
        pixels = 16384
    else:
        pixels = max(1, (2048 if options.solver == "fast" else 8) // len(options.at))
    height, width = max(1, pixels // tile.width), min(pixels, tile.width)
    for y, x in product(range(0, tile.height, height), range(0, tile.width, width)):
        yield Region(x, y, width, height).slices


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
