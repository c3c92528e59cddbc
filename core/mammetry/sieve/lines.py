"""The recursive M filter, on a bundle of parallel lines at once.

A bundle is a contiguous array (samples, LANES). A line's end values go on for ever, so they never change.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammetry.compiling import cached
from mammetry.errors import InvalidRequest
from mammetry.lanes import load, maximum, minimum, store
from mammetry.sieve.options import Filter, check_choice

LANES = 64
"""Each sample waits for the one before it, so it takes this many lines to keep the processor busy."""


@cached()
def sieve(bundle: NDArray[Any], done: int, scale: int) -> None:
    """Take a bundle that is sieved to the scale ``done`` on to ``scale``, in place.

    When no peak or trough is shorter than s, a sample lies on a peak of length s just if it is above both
    the sample s ahead and its own, already opened, predecessor. So an opening is one minimum and one maximum,
    with no branch. The closing is its mirror image, and follows s samples behind.
    """
    end = (len(bundle) - 1) * LANES
    for s in range(done + 1, min(scale, len(bundle) - 2) + 1):
        reach = s * LANES
        opened = closed = load(bundle, 0, LANES)
        for at in range(LANES, end + reach, LANES):
            if at < end:
                ahead = load(bundle, min(at + reach, end), LANES)
                opened = minimum(load(bundle, at, LANES), maximum(opened, ahead))
                store(bundle, at, opened)
            else:
                opened = load(bundle, end, LANES)
            if at > reach:
                closed = maximum(load(bundle, at - reach, LANES), minimum(closed, opened))
                store(bundle, at - reach, closed)


def granules(
    line: ArrayLike, scales: int, filter: Filter = "M"
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """What the sieve removes from a line at each scale from 1 to ``scales``, and what is left.

    The granules have the shape (scales, samples), with peaks positive and troughs negative. Their sum and
    the residue add up to the line.
    """
    check_choice("filter", filter, Filter)
    values = np.asarray(line, np.float64)
    if values.ndim != 1 or not values.size or not np.isfinite(values).all() or scales < 0:
        raise InvalidRequest("invalid_line", "Give a 1-D array of finite numbers, and 0 or more scales.")
    sign = 1 if filter == "M" else -1
    bundle = np.repeat(sign * values[:, None], LANES, axis=1)
    levels = [values]
    for scale in range(1, scales + 1):
        sieve(bundle, scale - 1, scale)
        levels.append(sign * bundle[:, 0])
    return -np.diff(levels, axis=0), levels[-1]
