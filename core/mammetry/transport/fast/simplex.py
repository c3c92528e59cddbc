"""The network simplex method for small, dense, balanced transportation problems, started from good prices.

The basis is a spanning tree over columns (nodes from 0) and rows (nodes from ``costs.shape[1]``). An arc
with no flow always hangs a column from a row. Such a tree is strongly feasible, so the method cannot cycle.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mammetry.lanes import load, minimum, spread, store, where, zeros
from mammetry.transport.fast.compiling import helper, inlined
from mammetry.transport.ground import Floats

_WIDTH = 8
_TOLERANCE = 1e-10
"""A smaller saving on a unit of mass may be rounding error in the potentials."""
_VECTORS_PRICED = 48
"""How much of the cost matrix is searched for each entering arc."""

_STAYS, _ON_STEM, _FOLLOWS = range(3)


class Tree(NamedTuple):
    """Each node has a parent, and a flow and a cost on the arc to it."""

    parent: NDArray[np.uint32]
    flow: Floats
    cost: Floats
    depth: NDArray[np.uint32]
    potential: Floats
    order: NDArray[np.uint32]
    """The nodes, with the root first and each other after its parent."""
    moved: NDArray[np.uint32]
    """The nodes that a pivot moves, in their new order."""
    state: NDArray[np.uint8]


@helper
def new_costs(rows: int, columns: int) -> Floats:
    """Room for costs, padded with infinity to a whole number of vectors."""
    return np.full((rows, (columns + _WIDTH - 1) // _WIDTH * _WIDTH), np.inf)


@helper
def least_cost(costs: Floats, needs: Floats, stocks: Floats, prices: Floats) -> float:
    """The least cost of meeting the rows' needs from the columns' stocks. It uses up ``prices``."""
    rows, padded = costs.shape
    nodes = rows + len(stocks)
    links, values = np.zeros((4, rows + padded), np.uint32), np.zeros((3, rows + padded))
    state = np.zeros(rows + padded, np.uint8)
    tree = Tree(links[0], values[0], values[1], links[1], values[2], links[2, :nodes], links[3], state)
    _plant(tree, costs, needs, stocks.copy(), prices)
    _hang(tree, tree.order, 1, nodes)

    potential, found, zero = tree.potential, np.empty(2 * _WIDTH), zeros(costs, _WIDTH)
    batch = min(rows, 1 + _VECTORS_PRICED * _WIDTH // padded)
    row = unprofitable = 0
    while unprofitable < rows:
        best, place = spread(-_TOLERANCE, zero), zero
        for _ in range(batch):
            row = row + 1 if row + 1 < rows else 0
            for at in range(0, padded, _WIDTH):
                reduced = load(costs, row * padded + at, _WIDTH) - load(potential, at, _WIDTH)
                reduced -= potential[padded + row]
                place, best = where(best > reduced, row * padded + at, place), minimum(best, reduced)
        unprofitable += batch
        if spread(-_TOLERANCE, zero) > best:
            store(found, 0, best)
            store(found, _WIDTH, place)
            lane = 0
            for other in range(1, _WIDTH):
                lane = other if found[other] < found[lane] else lane
            entering, column = divmod(int(found[_WIDTH + lane]) + lane, padded)
            _pivot(tree, padded + entering, column, costs[entering, column], padded)
            unprofitable = 0

    total = 0.0
    for node in range(rows + padded):
        total += tree.flow[node] * tree.cost[node]
    return total


@inlined
def _plant(tree: Tree, costs: Floats, needs: Floats, stocks: Floats, prices: Floats) -> None:
    """Each row in turn buys where cost plus price is least. The end that is used up hangs from the other."""
    rows, padded = costs.shape
    place, selling = len(tree.order), len(stocks)
    tree.order[0] = padded + rows - 1
    for row in range(rows):
        need, last_row, buying = needs[row], row == rows - 1, True
        while buying and selling:
            least, column = np.inf, 0
            for other in range(len(stocks)):
                offer = costs[row, other] + prices[other]
                column, least = (other, offer) if offer < least else (column, least)
            buying = last_row or (need > stocks[column] and selling > 1)
            child, parent, amount = (
                (column, padded + row, stocks[column]) if buying else (padded + row, column, need)
            )
            place -= 1
            tree.order[place], tree.parent[child] = child, parent
            tree.flow[child], tree.cost[child] = amount, costs[row, column]
            need, stocks[column] = need - amount, max(stocks[column] - amount, 0.0)
            if buying:
                prices[column] = np.inf
                selling -= 1


@inlined
def _hang(tree: Tree, nodes: NDArray[np.uint32], start: int, stop: int) -> None:
    """Derives depths and potentials from the parents'."""
    for n in range(start, stop):
        node = nodes[n]
        parent = tree.parent[node]
        tree.depth[node] = tree.depth[parent] + 1
        tree.potential[node] = tree.cost[node] - tree.potential[parent]
        tree.state[node] = _STAYS


@inlined
def _pivot(tree: Tree, row: int, column: int, entering_cost: float, first_row: int) -> None:
    """Sends flow round the cycle that an arc closes, and swaps it for the first arc that empties."""
    parent, flow, cost, depth, _, order, moved, state = tree
    amount, leaving, stem, anchor = np.inf, 0, row, column
    down, up = row, column
    while down != up:
        if depth[down] > depth[up]:
            if down >= first_row and flow[down] <= amount:
                amount, leaving, stem, anchor = flow[down], down, row, column
            down = parent[down]
        else:
            if up < first_row and flow[up] < amount:
                amount, leaving, stem, anchor = flow[up], up, column, row
            up = parent[up]
    for start in (row, column):
        node, change = start, amount
        while node != up:
            flow[node] -= change
            node, change = parent[node], -change

    count, carried_flow, carried_cost = 0, amount, entering_cost
    while anchor != leaving or not count:  # turn over the path from the new arc to the old
        moved[count], state[stem] = stem, _ON_STEM
        count += 1
        flow[stem], carried_flow = carried_flow, flow[stem]
        cost[stem], carried_cost = carried_cost, cost[stem]
        above, parent[stem] = parent[stem], anchor
        anchor, stem = stem, above

    kept = 1
    for n in range(1, len(order)):
        node = order[n]
        follows = (state[node] == _STAYS) & (state[parent[node]] != _STAYS)
        state[node] |= follows * _FOLLOWS
        order[kept], moved[count] = node, node
        kept += state[node] == _STAYS
        count += follows
    for n in range(count):
        order[kept + n] = moved[n]
    _hang(tree, moved, 0, count)
