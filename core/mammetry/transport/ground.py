"""The ground cost: what it costs to move a unit of mass from one bin of a signature to another."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

ROUNDING = 1e-12
"""Totals that differ by less than this share are the same total, summed in another order."""


@lru_cache(maxsize=16)
def step_costs(scales: int, orientations: int) -> Floats:
    """The cost of moving by [scales, orientations]: Euclidean, with orientation periodic."""
    turns = np.arange(orientations)
    return np.hypot(np.arange(scales)[:, None], np.minimum(turns, orientations - turns))


def ground_costs(shape: tuple[int, ...], sources: NDArray[np.intp], targets: NDArray[np.intp]) -> Floats:
    """The cost from each of ``sources`` to each of ``targets``, which are flat indices into ``shape``."""
    orientations = shape[1]
    climbs = sources[:, None] // orientations - targets // orientations
    turns = (sources[:, None] - targets) % orientations
    return np.asarray(step_costs(*shape)[np.abs(climbs), turns])
