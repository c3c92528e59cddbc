"""Sieving the slanted lines that cross a rectangle of a film, exactly as if each were sieved whole.

Lines here are steep: line c holds the pixel (c + shifts[y], y) of each row y. They are fixed to the film,
so they are the same whichever rectangle is asked for. Shallow lines are steep lines of the transposed film.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.compiling import cached
from mammetry.lanes import load, store
from mammetry.sieve.lines import LANES, sieve

Array = NDArray[Any]


@cached()
def sieve_rectangle(
    image: Array,
    shifts: Array,
    rectangle: tuple[int, int, int, int],
    stages: Array,
    peaks: bool,
    white: Any,
    planes: Array,
) -> None:
    """Fill ``planes`` (bands, height, width + 2 LANES), but for a margin of LANES at each side.

    ``stages`` lists (band, scale), with no scale above twice the one before plus two. ``white`` is a value
    that no pixel exceeds, and none is negative.

    Merges can cascade along a line, so no fixed halo is enough. But the sieve is increasing: a line that is
    cut short and continued with black lies below the truth, and one continued with white lies above it.
    Where the two agree, both are right. If they do not, the halo grows.
    """
    x, y, width, height = rectangle
    top, bottom = shifts[y], shifts[y + height - 1]
    for line in range(x - max(top, bottom), x + width - min(top, bottom), LANES):
        first, last = _rows_crossing(shifts, line, 0, image.shape[1], 0, len(image))
        start, stop = _rows_crossing(shifts, line, x, x + width, y, y + height)
        places = np.empty(stop - start, np.int64)
        for row in range(start, stop):
            places[row - start] = (row - y) * planes.shape[2] + LANES + line + shifts[row] - x
        halo = 3 * stages[-1, 1] + 2
        while True:
            head, tail = max(first, start - halo), min(last, stop + halo)
            if 2 * (tail - head) >= last - first:  # whole lines need no proof, and so cost less
                head, tail = first, last
            low = high = _gather(image, shifts, line, head, tail)
            if tail - head < last - first:
                high = _gather(image, shifts, line, head, tail)
                for end, is_cut in ((0, head > first), (-1, tail < last)):
                    for lane in range(LANES * is_cut):
                        low[end, lane], high[end, lane] = 0, white
            if _sieve_bundle(low, high, start - head, stages, peaks, white, planes, places):
                break
            halo *= 2


@cached()
def _rows_crossing(shifts: Array, line: int, left: int, right: int, start: int, stop: int) -> tuple[int, int]:
    """Those of the rows from start to stop in which some line of a bundle is between left and right."""
    while not left - LANES < line + shifts[start] < right:
        start += 1
    while not left - LANES < line + shifts[stop - 1] < right:
        stop -= 1
    return start, stop


@cached()
def _new_bundle(samples: int, like: Array) -> Array:
    """Zeros, with rows that start on cache lines: the sieve is then half as fast again."""
    spare = np.zeros((samples + 1) * LANES, like.dtype)
    skip = -np.int64(spare.ctypes.data) % 64 // spare.itemsize
    return spare[skip : skip + samples * LANES].reshape(samples, LANES)


@cached()
def _gather(image: Array, shifts: Array, line: int, start: int, stop: int) -> Array:
    """A bundle's samples. A line that leaves by the side of the film keeps its last value."""
    width = image.shape[1]
    bundle = _new_bundle(stop - start, image)
    for i in range(stop - start):
        x = line + shifts[start + i]
        if 0 <= x <= width - LANES:
            store(bundle, i * LANES, load(image, (start + i) * width + x, LANES))
        else:
            for lane in range(LANES):
                inside = 0 <= x + lane < width
                bundle[i, lane] = image[start + i, x + lane] if inside else bundle[max(i - 1, 0), lane]
    for i in range(stop - start - 2, -1, -1):
        x = line + shifts[start + i]
        if not 0 <= x <= width - LANES:
            for lane in range(LANES):
                if (x + lane < 0) if shifts[-1] > 0 else (x + lane >= width):
                    bundle[i, lane] = bundle[i + 1, lane]
    return bundle


@cached()
def _sieve_bundle(
    low: Array, high: Array, start: int, stages: Array, peaks: bool, white: Any, planes: Array, places: Array
) -> bool:
    """Write the rows from ``start`` on to their flat ``places`` in each plane. False if the bounds part.

    A sample that falls at scale s cannot rise before scale 2s + 1, nor the reverse, because its plateau must
    first swallow a neighbouring extremum. So within a stage its net change is the sum of its granules.
    """
    now = low[start : start + len(places)].ravel()
    bound = high[start : start + len(places)].ravel()
    before, mass = now.copy(), np.zeros_like(now)
    done = 0
    for stage in range(len(stages)):
        band, scale = stages[stage, 0], stages[stage, 1]
        sieve(low, done, scale)
        if high is not low:
            sieve(high, done, scale)
            if _differ(now, bound):
                return False
        done = scale
        _add_change(before, now, peaks, white, mass)
        if stage + 1 == len(stages) or stages[stage + 1, 0] != band:
            plane = band * planes.shape[1] * planes.shape[2]
            for row in range(len(places)):
                store(
                    planes,
                    plane + places[row],
                    load(mass, row * LANES, LANES),
                )
            mass.fill(0)
    return True


@cached()
def _differ(a: Array, b: Array) -> bool:
    count = np.uint32(0)
    for i in range(len(a)):
        count = np.uint32(count + (a[i] != b[i]))
    return bool(count)


@cached()
def _add_change(before: Array, now: Array, peaks: bool, white: Any, mass: Array) -> None:
    """Add each sample's fall (or rise) to ``mass``, stopping at white, and bring ``before`` up to date."""
    narrow = mass.dtype.type
    for i in range(len(now)):
        change = narrow(max(before[i], now[i]) - (now[i] if peaks else before[i]))
        mass[i] = min(mass[i], narrow(white - change)) + change
        before[i] = now[i]
