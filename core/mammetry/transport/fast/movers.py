"""The measures that move a fixed mass: normalised, unnormalised and partial.

The ground cost is a metric, so mass that both signatures hold in a bin stays there. The rest is a small
transportation problem. Rotations are tried in the order of a lower bound, until that passes the best so far.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mammetry.transport.fast.paths import Market, least_cost, new_market
from mammetry.transport.ground import ROUNDING, Floats

NORMALISED, UNNORMALISED, PARTIAL = range(3)


@njit(nogil=True, cache=True)
def mover_distances(
    examples: Floats, pixels: Floats, rotations: int, measure: int, fraction: float, steps: Floats
) -> Floats:
    """The distance from each of ``pixels`` to the nearest of ``examples``. ``steps`` is ``step_costs``."""
    own_bins = [np.argwhere(example) for example in examples]
    most = max([np.count_nonzero(pixel) for pixel in pixels])
    market = new_market(max([len(own) for own in own_bins]), most)
    places = np.empty((most, 2), np.intp)
    bounds = np.empty(rotations)
    distances = np.full(len(pixels), np.inf)
    for n, pixel in enumerate(pixels):
        bins, demanded = np.argwhere(pixel), pixel.sum()
        for example, own in zip(examples, own_bins):  # noqa: B905 - numba's zip has no strict
            supplied = example.sum()
            if fraction * supplied > demanded * (1 + ROUNDING):
                continue
            if supplied == 0 or demanded == 0:
                farthest = 1.0 if measure == PARTIAL else steps.max()
                distances[n] = min(distances[n], 0.0 if supplied == demanded else farthest)
                continue

            # The distance is (cost of moving the mass + fixed) / units.
            a, b = example, pixel
            if measure == NORMALISED:
                a, b = a / supplied, b / demanded
                mass, fixed, units = 1.0, 0.0, 1.0
            elif measure == UNNORMALISED:
                mass, fixed, units = min(supplied, demanded), 0.0, max(supplied, demanded)
            else:
                mass = min(fraction * supplied, demanded)
                fixed, units = supplied + demanded - 2 * mass, supplied + demanded - mass

            for rotation in range(rotations):
                suppliers, consumers, shared = _pose(a, own, b, bins, rotation, steps, market, places)
                bounds[rotation] = _lower_bound(market, suppliers, consumers, mass - shared)
            for _ in range(rotations):
                rotation, limit = bounds.argmin(), distances[n] * units - fixed
                if bounds[rotation] >= limit:
                    break
                suppliers, consumers, shared = _pose(a, own, b, bins, rotation, steps, market, places)
                cost = least_cost(market, suppliers, consumers, mass - shared, limit)
                distances[n] = min(distances[n], (cost + fixed) / units)
                bounds[rotation] = np.inf
    return distances


@njit(nogil=True, cache=True)
def _pose(
    a: Floats,
    own: NDArray[np.intp],
    b: Floats,
    bins: NDArray[np.intp],
    rotation: int,
    steps: Floats,
    market: Market,
    places: NDArray[np.intp],
) -> tuple[int, int, float]:
    """Fills ``market``. Returns the numbers of suppliers and consumers, and the shared mass."""
    orientations = a.shape[1]
    suppliers, consumers, shared = 0, 0, 0.0
    for n in range(len(bins)):
        scale, turn = bins[n, 0], bins[n, 1] - rotation
        turn += orientations if turn < 0 else 0
        lack = b[scale, bins[n, 1]] - a[scale, turn]
        if lack > 0:
            market.demand[consumers], places[consumers, 0], places[consumers, 1] = lack, scale, turn
            consumers += 1
    for n in range(len(own)):
        scale, turn = own[n, 0], own[n, 1]
        other = b[scale, turn + rotation - (orientations if turn + rotation >= orientations else 0)]
        shared += min(a[scale, turn], other)
        if a[scale, turn] > other:
            market.supply[suppliers] = a[scale, turn] - other
            for consumer in range(consumers):
                step = steps[abs(scale - places[consumer, 0]), abs(turn - places[consumer, 1])]
                market.costs[suppliers, consumer] = step
            suppliers += 1
    return suppliers, consumers, shared


@njit(nogil=True, cache=True)
def _lower_bound(market: Market, suppliers: int, consumers: int, mass: float) -> float:
    return max(mass, 0.0)
