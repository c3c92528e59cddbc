"""Good prices and lower bounds for all rotations of one transportation problem at once, a rotation to a lane.

The cost between a row and a column is ``table[entries[row, column] + rotation]``.
"""

import numpy as np
from numpy.typing import NDArray

from mammetry.lanes import load, maximum, minimum, new_rows, spread, store, where, zeros
from mammetry.transport.fast.compiling import helper
from mammetry.transport.ground import Floats

TURNS = 16
"""The rotations in one vector."""

_ROUNDS, _FIRST_STEP, _DECAY, _MOMENTUM = 26, 1.0, 0.84, 0.4


@helper
def guess_prices(
    table: NDArray[np.float32], entries: NDArray[np.uint32], needs: Floats, stocks: Floats, rotations: int
) -> NDArray[np.float32]:
    """Prices [column, rotation] by supergradient ascent. Single precision will do: any prices are valid."""
    rows, columns = entries.shape
    zero = zeros(table, TURNS)
    prices, drift, sales = new_rows(columns, zero), new_rows(columns, zero), new_rows(columns, zero)
    result = np.zeros((columns, rotations + TURNS), np.float32)
    for first in range(0, rotations, TURNS):
        for column in range(columns):
            prices[column] = drift[column] = sales[column] = zero
        best, step = zero, _FIRST_STEP
        for _ in range(_ROUNDS):
            bound = zero
            for row in range(rows):
                least, choice, candidate = spread(np.inf, zero), zero, zero
                for column in range(columns):
                    offer = load(table, entries[row, column] + first, TURNS) + prices[column]
                    choice = where(least > offer, candidate, choice)
                    least = minimum(least, offer)
                    candidate += 1
                need, candidate = spread(needs[row], zero), zero
                bound += least * need
                for column in range(columns):
                    sales[column] += where(choice == candidate, need, 0)
                    candidate += 1
            for column in range(columns):
                bound -= prices[column] * stocks[column]

            better, best = bound > best, maximum(bound, best)
            for column in range(columns):
                at = column * result.shape[1] + first
                store(result, at, where(better, prices[column], load(result, at, TURNS)))
                shortage = (sales[column] - stocks[column]) / (sales[column] + (stocks[column] + 1e-30))
                drift[column] = drift[column] * _MOMENTUM + shortage * step
                prices[column] += drift[column]
                sales[column] = zero
            step *= _DECAY
    return result


@helper
def lower_bounds(
    table: Floats, entries: NDArray[np.uint32], needs: Floats, stocks: Floats, prices: Floats, rotations: int
) -> Floats:
    """The bound that ``prices`` give for each rotation, once each is as low as it can be at no row's gain."""
    rows, columns = entries.shape
    zero = zeros(table, TURNS)
    lowest, bounds = new_rows(columns, zero), np.empty(rotations + TURNS)
    stride = prices.shape[1]
    for first in range(0, rotations, TURNS):
        bound = zero
        for column in range(columns):
            lowest[column] = -np.inf
        for row in range(rows):
            paid = spread(np.inf, zero)
            for column in range(columns):
                cost = load(table, entries[row, column] + first, TURNS)
                paid = minimum(paid, cost + load(prices, column * stride + first, TURNS))
            for column in range(columns):
                lowest[column] = maximum(
                    lowest[column], paid - load(table, entries[row, column] + first, TURNS)
                )
            bound += paid * needs[row]
        for column in range(columns):
            store(prices, column * stride + first, lowest[column])
            bound -= lowest[column] * stocks[column]
        store(bounds, first, bound)
    return bounds[:rotations]
