"""Exact best partial matching, for a block of pixels at once.

Mass that both signatures hold in a bin is ``shared``, and stays there for free. Of the rest of the example,
some moves at a marginal cost of 1, some at 1 + STEP and some at 1 + 2 STEP, and some is ``left`` over. Then

    similarity = 1 - distance = (shared - STEP * second - 2 * STEP * third) / (pixel's total + left)

The first kind of move always helps. The second helps above a similarity of STEP, and the third above 2 STEP.
Each amount is a maximum flow over the arcs that the minimum cuts before it have left at no reduced cost.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mammetry.lanes import Lanes, Rows, beyond, maximum, minimum, new_rows, spread, store, where, zeros
from mammetry.transport.fast.blocks import NO_LANES, WIDTH, Mask, read_block
from mammetry.transport.fast.flows import Network, maximise_flow, new_network
from mammetry.transport.fast.graph import STRAIGHT, Graph, graph_of
from mammetry.transport.ground import Floats

STEP = math.sqrt(2) - 1


@njit(nogil=True, cache=True)
def bpm_distances(examples: NDArray[Any], values: NDArray[Any], planar: bool, rotations: int) -> Floats:
    """The distance from each pixel of ``values`` (see ``read_block``) to the nearest of ``examples``.

    Both have one dtype. An integer dtype must hold each example's total.
    """
    count, bins = values.shape[::-1] if planar else values.shape
    mass, real = zeros(values, WIDTH), zeros(np.float64, WIDTH)
    graphs = [graph_of(example, rotations) for example in examples]
    network = new_network(bins + 1, 8 * bins, mass)
    almost = np.empty(8 * bins, Mask)
    block, scratch = new_rows(bins, mass), np.empty((2, bins * WIDTH), values.dtype)
    bounds, chosen = new_rows(rotations, real), np.empty(rotations, Mask)
    distances = np.empty(count + WIDTH)
    for start in range(0, count, WIDTH):
        read_block(values, planar, start, scratch, block)
        total = best = real
        for row in range(bins):
            total += block[row]
        for graph in graphs:
            if len(graph.mass) == 1:
                best = where(total > 0, best, 1)
                continue
            for rotation in range(rotations):
                bounds[rotation] = _upper_bound(graph, rotation, block, total, network)
            while True:
                lanes = _choose(bounds, best, chosen)
                if not lanes:
                    break
                shared = _pose(graph, chosen, block, network)
                best = maximum(best, _similarity(graph, lanes, shared, total, network, almost))
        store(distances, start, beyond(1, best))
    return distances[:count]


@njit(nogil=True, cache=True)
def _upper_bound(graph: Graph, rotation: int, block: Rows, total: Lanes, network: Network) -> Lanes:
    """The similarity if each bin of the example had its neighbours' deficits to itself."""
    mass, bins, neighbours = graph
    excess, deficit = network.excess, network.deficit
    shared = deficit[0] = spread(0, block)
    for node in range(1, len(neighbours)):
        other = block[bins[rotation, node]]
        common = minimum(other, mass[node])
        excess[node], deficit[node] = mass[node] - common, other - common
        shared += common
    for node in range(len(neighbours), len(mass)):
        deficit[node] = block[bins[rotation, node]]

    left = spread(0, block)
    for node in range(1, len(neighbours)):
        rest = excess[node]
        for step in range(STRAIGHT):
            rest = beyond(rest, deficit[neighbours[node, step]])
        excess[node] = rest
        left += rest
    bound = spread(shared, total) / (total + left)
    diagonals_help = bound > STEP
    if diagonals_help:
        least = spread(0, block)
        for node in range(1, len(neighbours)):
            rest = excess[node]
            for step in range(STRAIGHT, 8):
                rest = beyond(rest, deficit[neighbours[node, step]])
            least += rest
        gain = spread(shared, total) - spread(left - least, total) * STEP
        bound = where(diagonals_help, gain / (total + least), bound)
    return bound


@njit(nogil=True, cache=True)
def _choose(bounds: Rows, best: Lanes, chosen: NDArray[Mask]) -> Mask:
    """Strikes out each lane's likeliest rotation, if it may beat ``best``. Returns the lanes that had one."""
    highest, lanes = best, NO_LANES
    for rotation in range(len(chosen)):
        chosen[rotation] = bounds[rotation] > highest
        highest = maximum(bounds[rotation], highest)
    for rotation in range(len(chosen) - 1, -1, -1):
        chosen[rotation] &= ~lanes
        lanes |= chosen[rotation]
        bounds[rotation] = where(chosen[rotation], 0, bounds[rotation])
    return lanes


@njit(nogil=True, cache=True)
def _pose(graph: Graph, chosen: NDArray[Mask], block: Rows, network: Network) -> Lanes:
    """Sets the excesses and deficits, with each lane at its chosen rotation. Returns the shared mass."""
    mass, bins, _ = graph
    excess, deficit = network.excess, network.deficit
    for node in range(len(mass)):
        excess[node] = deficit[node] = 0
    for rotation, lanes in enumerate(chosen):
        if lanes:
            for node in range(1, len(mass)):
                deficit[node] = where(lanes, block[bins[rotation, node]], deficit[node])
    shared = spread(0, block)
    for node in range(1, len(graph.neighbours)):
        common = minimum(deficit[node], mass[node])
        excess[node] = mass[node] - common
        deficit[node] -= common
        shared += common
    return shared


@njit(nogil=True, cache=True)
def _similarity(
    graph: Graph, lanes: Mask, shared: Lanes, total: Lanes, network: Network, almost: NDArray[Mask]
) -> Lanes:
    """Solves the posed problem in ``lanes``. ``almost`` holds the arcs whose reduced cost is one STEP."""
    excess, deficit, flow, tails, heads, open, drains = network[:7]
    nodes, neighbours = len(graph.mass), graph.neighbours
    arcs = straight = 0
    for step in range(8):
        for tail in range(1, len(neighbours)):
            head = neighbours[tail, step]
            usable = (excess[tail] > 0) & (deficit[head] > 0) & lanes
            tails[arcs], heads[arcs], flow[arcs] = tail, head, 0
            open[arcs], almost[arcs] = (usable, NO_LANES) if step < STRAIGHT else (NO_LANES, usable)
            arcs += usable != 0
        if step < STRAIGHT:
            straight = arcs

    gain = spread(shared, total)
    left = similarity = spread(0, total)
    for stage in range(3):
        maximise_flow(network, nodes, arcs if stage else straight)
        stranded = spread(0, shared)
        for node in range(nodes):
            stranded += excess[node]
        gain -= (left - stranded) * (stage * STEP)
        left = spread(stranded, total)
        similarity = where(lanes, gain / (total + left), similarity)
        lanes &= (similarity > (stage + 1) * STEP) & (left > 0)
        if not lanes:
            break
        for arc in range(arcs):  # raise the price of every node that does not drain by one STEP
            cheaper = drains[heads[arc]] & ~drains[tails[arc]]
            dearer = drains[tails[arc]] & ~drains[heads[arc]]
            open[arc], almost[arc] = (
                lanes & ((open[arc] & ~dearer) | (almost[arc] & cheaper)),
                (open[arc] & dearer) | (almost[arc] & ~dearer & ~cheaper),
            )
    return similarity
