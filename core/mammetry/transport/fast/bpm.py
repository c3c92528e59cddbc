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
from numpy.typing import NDArray

from mammetry.lanes import Lanes, Rows, beyond, maximum, minimum, new_rows, spread, store, where, zeros
from mammetry.transport.fast.blocks import NO_LANES, Mask, empty_row, read_block
from mammetry.transport.fast.compiling import helper, inlined, kernel
from mammetry.transport.fast.flows import Network, maximise_flow, new_network
from mammetry.transport.fast.graph import STRAIGHT, Graph, graph_of
from mammetry.transport.ground import ROUNDING, Floats

STEP = math.sqrt(2) - 1


@kernel
def bpm_distances(examples: NDArray[Any], values: NDArray[Any], planar: bool, rotations: int) -> Floats:
    """The distance from each pixel of ``values`` (see ``read_block``) to the nearest of ``examples``.

    Both have one dtype. An integer dtype must hold each example's total.
    """
    count, bins = values.shape[::-1] if planar else values.shape
    mass = empty_row(values)
    real, width = zeros(np.float64, mass), len(mass)
    graphs = [graph_of(example, rotations) for example in examples]
    network = new_network(bins + 1, 8 * bins, mass)
    almost = np.empty(8 * bins, Mask)
    block, scratch = new_rows(bins, mass), np.empty((2, bins * width), values.dtype)
    bounds, chosen = new_rows(rotations, real), np.empty(rotations, Mask)
    distances = np.empty(count + width)
    for start in range(0, count, width):
        read_block(values, planar, start, scratch, block)
        total = best = real
        for row in range(bins):
            total += block[row]
        for graph in graphs:
            weight = float(graph.mass.sum())
            if weight == 0:
                best = where(total > 0, best, 1)
            if not minimum(total, weight) / maximum(total, weight) * (1 + ROUNDING) > best:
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


@helper
def _upper_bound(graph: Graph, rotation: int, block: Rows, total: Lanes, network: Network) -> Lanes:
    """A similarity that no plan at this rotation passes."""
    mass, bins, neighbours, straight = graph
    excess, deficit = network.excess, network.deficit
    shared = spare = deficit[0] = spread(0, block)
    for node in range(1, len(neighbours)):
        other = block[bins[rotation, node]]
        common = minimum(other, mass[node])
        excess[node], deficit[node] = mass[node] - common, other - common
        shared += common
        spare += excess[node]
    for node in range(len(neighbours), straight):
        deficit[node] = block[bins[rotation, node]]
    left = _least_left(neighbours, 0, straight, spare, excess, deficit)
    bound = spread(shared, total) / (total + left)

    diagonals_help = bound > STEP
    if diagonals_help:
        for node in range(straight, len(mass)):
            deficit[node] = block[bins[rotation, node]]
        least = _least_left(neighbours, STRAIGHT, len(mass), spare, excess, deficit)
        gain = spread(shared, total) - spread(left - least, total) * STEP
        bound = where(diagonals_help, gain / (total + least), bound)
    return bound


@inlined
def _least_left(
    neighbours: NDArray[np.uint32], first_step: int, nodes: int, spare: Lanes, excess: Rows, deficit: Rows
) -> Lanes:
    """What is left even if each bin has its neighbours' deficits to itself, or if all can reach them all."""
    left = spread(0, excess)
    for node in range(1, len(neighbours)):
        rest = excess[node]
        for step in range(STRAIGHT):
            rest = beyond(rest, deficit[neighbours[node, first_step + step]])
        excess[node] = rest
        left += rest
    for node in range(1, nodes):
        spare = beyond(spare, deficit[node])
    return maximum(left, spare)


@helper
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


@helper
def _pose(graph: Graph, chosen: NDArray[Mask], block: Rows, network: Network) -> Lanes:
    """Sets the excesses and deficits, with each lane at its chosen rotation. Returns the shared mass."""
    mass, bins = graph.mass, graph.bins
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


@helper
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
