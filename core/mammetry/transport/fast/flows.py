"""Maximum flows on one graph for a block of pixels at once, each lane with its own masses and open arcs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mammetry.lanes import Lanes, Rows, beyond, minimum, new_rows, where
from mammetry.transport.fast.blocks import NO_LANES, Mask
from mammetry.transport.fast.compiling import helper


class Network(NamedTuple):
    """An arc carries any amount from its tail to its head, and can give back what it carries."""

    excess: Rows
    deficit: Rows
    flow: Rows
    tails: NDArray[np.uint32]
    heads: NDArray[np.uint32]
    open: NDArray[Mask]
    """For each arc, the lanes in which it may be used."""
    drains: NDArray[Mask]
    """For each node, the lanes in which a path leads from it to a deficit."""
    forest: NDArray[Mask]
    """Those paths, as rows (arc, lanes, backwards), nearest the deficits first."""
    carries: NDArray[Mask]


@helper
def new_network(nodes: int, arcs: int, like: Lanes) -> Network:
    return Network(
        new_rows(nodes, like),
        new_rows(nodes, like),
        new_rows(arcs, like),
        np.empty(arcs, np.uint32),
        np.empty(arcs, np.uint32),
        np.empty(arcs, Mask),
        np.empty(nodes, Mask),
        np.empty((nodes * len(like) + 1, 3), Mask),
        np.empty(arcs, Mask),
    )


@helper
def maximise_flow(network: Network, nodes: int, arcs: int) -> None:
    """Moves excess into deficits until none can reach one. ``drains`` is then a minimum cut.

    Excess that gets part of the way stays where it stops. It could always go back, so no total is changed.
    """
    excess, deficit, flow, tails, heads, open, drains, forest, carries = network
    for arc in range(arcs):
        tail, head = tails[arc], heads[arc]
        amount = where(open[arc], minimum(excess[tail], deficit[head]), 0)
        excess[tail] -= amount
        deficit[head] -= amount
        flow[arc] += amount
        carries[arc] = (flow[arc] > 0) & open[arc]

    while True:
        branches = _grow_forest(network, nodes, arcs)
        movable = NO_LANES
        for node in range(nodes):
            movable |= (excess[node] > 0) & drains[node]
        if not movable:
            return
        for branch in range(branches - 1, -1, -1):
            arc, lanes, backwards = forest[branch, 0], forest[branch, 1], forest[branch, 2]
            tail, head = tails[arc], heads[arc]
            if backwards:
                amount = where(lanes, minimum(excess[head], flow[arc]), 0)
                excess[head] -= amount
                excess[tail] += amount
                flow[arc] -= amount
            else:
                amount = where(lanes, excess[tail], 0)
                excess[tail] -= amount
                excess[head] += beyond(amount, deficit[head])
                deficit[head] = beyond(deficit[head], amount)
                flow[arc] += amount
            carries[arc] = (flow[arc] > 0) & open[arc]


@helper
def _grow_forest(network: Network, nodes: int, arcs: int) -> int:
    """A breadth-first search back from the deficits, on masks. Returns the number of rows of ``forest``."""
    _, deficit, _, tails, heads, open, drains, forest, carries = network
    for node in range(nodes):
        drains[node] = deficit[node] > 0
    branches, backwards = 0, False
    while True:
        near, far, usable = (tails, heads, carries) if backwards else (heads, tails, open)
        before = branches
        for arc in range(arcs):
            lanes = drains[near[arc]] & usable[arc] & ~drains[far[arc]]
            drains[far[arc]] |= lanes
            forest[branches, 0], forest[branches, 1], forest[branches, 2] = arc, lanes, backwards
            branches += lanes != 0
        if branches == before:
            return branches
        backwards = not backwards
