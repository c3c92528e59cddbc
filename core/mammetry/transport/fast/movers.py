"""The measures that move a fixed mass: normalised, unnormalised and partial.

Each is a balanced transportation problem in which free dummies take what is not moved. The likeliest rotation
is solved first, and most of the others are dropped on a lower bound.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mammetry.transport.fast.compiling import helper, kernel
from mammetry.transport.fast.prices import TURNS, guess_prices, lower_bounds
from mammetry.transport.fast.simplex import least_cost, new_costs
from mammetry.transport.ground import ROUNDING, Floats, step_costs

NORMALISED, UNNORMALISED, PARTIAL = range(3)

Side = tuple[NDArray[np.intp], Floats]
"""The non-zero bins of a signature, its dummy among them, and their masses."""

_DUMMY = -1
_TIE = 1e-14
"""A bound this near to the best cost is that cost, rounded differently."""


@lru_cache(maxsize=16)
def cost_table(scales: int, orientations: int) -> Floats:
    """``step_costs``, continued so that a rotation is an offset, and with a last row of zeros for dummies."""
    turns = np.arange(2 * orientations + TURNS) % orientations
    return np.ascontiguousarray(np.pad(step_costs(scales, orientations)[:, turns], ((0, 1), (0, 0))))


@kernel
def mover_distances(
    examples: Floats, pixels: Floats, rotations: int, measure: int, fraction: float, table: Floats
) -> Floats:
    """The distance from each of ``pixels`` (pixels, bins) to the nearest of ``examples`` (examples, bins)."""
    rough_table, farthest = table.astype(np.float32), 1.0 if measure == PARTIAL else table.max()
    orientations = pixels.shape[1] // (len(table) - 1)
    distances = np.full(len(pixels), np.inf)
    for n in range(len(pixels)):
        for example in examples:
            supplied, demanded = example.sum(), pixels[n].sum()
            if fraction * supplied > demanded * (1 + ROUNDING):
                continue
            if supplied == 0 or demanded == 0:
                distances[n] = min(distances[n], 0.0 if supplied == demanded else farthest)
                continue

            # Masses are scaled so that the distance is the cost plus the dummies' charge.
            if measure == NORMALISED:
                a_unit, b_unit, a_spare, b_spare, mass = supplied, demanded, 0.0, 0.0, 1.0
            else:
                moved = min(fraction * supplied if measure == PARTIAL else supplied, demanded)
                a_spare, b_spare = supplied - moved, demanded - moved
                a_unit = b_unit = a_spare + b_spare + moved
                mass = moved / a_unit
            charge = (a_spare + b_spare) / a_unit if measure == PARTIAL else 0.0
            a, b = _side(example, b_spare, a_unit), _side(pixels[n], a_spare, b_unit)
            if len(a[0]) < len(b[0]):  # few prices settle sooner than many
                a, b = b, a
            floors = mass - _shared(a, b, len(example), orientations, rotations)
            floor, limit = floors.min(), distances[n] - charge
            if floor <= 0:
                distances[n] = min(distances[n], charge)
            elif floor < limit:
                entries = _entries(a[0], b[0], orientations, table.shape)
                cost = _least_rotated(table, rough_table, entries, a[1], b[1], floors, limit)
                distances[n] = min(distances[n], cost + charge)
    return distances


@helper
def _side(signature: Floats, dummy: float, unit: float) -> Side:
    masses = np.empty(len(signature) + 1)
    for at in range(_DUMMY, len(signature)):
        masses[at - _DUMMY] = (dummy if at == _DUMMY else signature[at]) / unit
    places = _drop_empty(masses)
    return places + _DUMMY, masses[: len(places)]


@helper
def _shared(a: Side, b: Side, bins: int, orientations: int, rotations: int) -> Floats:
    """The mass that can stay in its bin at each rotation. Any other that is matched costs at least 1."""
    other, shared = np.zeros(bins + 1), np.zeros(rotations)
    for n, at in enumerate(b[0]):
        other[at] = b[1][n]  # a dummy lands on the spare last place
    for n, at in enumerate(a[0]):
        wraps_at = orientations - at % orientations
        for rotation in range(0 if at == _DUMMY else rotations):
            shared[rotation] += min(
                a[1][n], other[at + rotation - (orientations if rotation >= wraps_at else 0)]
            )
    return shared


@helper
def _entries(
    rows: NDArray[np.intp], columns: NDArray[np.intp], orientations: int, table_shape: tuple[int, int]
) -> NDArray[np.uint32]:
    """Where the cost table holds the unrotated cost between each two bins."""
    entries = np.empty((len(rows), len(columns)), np.uint32)
    scales = columns // orientations
    for row in range(len(rows)):
        scale, orientation = divmod(rows[row], orientations)
        for column in range(len(columns)):
            free = rows[row] == _DUMMY or columns[column] == _DUMMY
            climb = table_shape[0] - 1 if free else abs(scale - scales[column])
            turn = orientation - (columns[column] - scales[column] * orientations)
            entries[row, column] = climb * table_shape[1] + (turn + orientations if turn < 0 else turn)
    return entries


@helper
def _least_rotated(
    table: Floats,
    rough_table: NDArray[np.float32],
    entries: NDArray[np.uint32],
    needs: Floats,
    stocks: Floats,
    floors: Floats,
    limit: float,
) -> float:
    """The least cost over the rotations, unless that is ``limit`` or more."""
    rotations = len(floors)
    prices = guess_prices(rough_table, entries, needs, stocks, rotations).astype(np.float64)
    bounds = np.maximum(lower_bounds(table, entries, needs, stocks, prices, rotations), floors)
    least = np.inf
    for _ in range(rotations):
        rotation = int(bounds.argmin())
        if bounds[rotation] >= min(least, limit) - _TIE:
            break
        bounds[rotation] = np.inf
        least = min(least, _least_unshared(table, entries, rotation, needs, stocks, prices))
    return least


@helper
def _least_unshared(
    table: Floats, entries: NDArray[np.uint32], rotation: int, needs: Floats, stocks: Floats, prices: Floats
) -> float:
    """The least cost at one rotation. The ground cost is a metric, so what two bins share can stay put."""
    turned, first_free = table.ravel()[rotation:], table.size - table.shape[1]
    needs, stocks = needs.copy(), stocks.copy()
    for row in range(len(needs)):
        for column in range(len(stocks)):
            if entries[row, column] < first_free and turned[entries[row, column]] == 0:
                shared = min(needs[row], stocks[column])
                needs[row] -= shared
                stocks[column] -= shared
    rows, columns = _drop_empty(needs), _drop_empty(stocks)
    if len(rows) == 0 or len(columns) == 0:
        return 0.0
    costs, own_prices = new_costs(len(rows), len(columns)), np.empty(len(columns))
    for m, column in enumerate(columns):
        own_prices[m] = prices[column, rotation]
        for n, row in enumerate(rows):
            costs[n, m] = turned[entries[row, column]]
    return least_cost(costs, needs[: len(rows)], stocks[: len(columns)], own_prices)


@helper
def _drop_empty(masses: Floats) -> NDArray[np.intp]:
    """Moves the positive masses to the front, and returns where they were."""
    places, count = np.empty(len(masses), np.intp), 0
    for at in range(len(masses)):
        places[count], masses[count] = at, masses[at]
        count += masses[at] > 0
    return places[:count]
