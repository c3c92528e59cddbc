"""The only arcs that best partial matching can use: from each bin of the example to its eight neighbours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mammetry.transport.fast.compiling import helper

STRAIGHT = 4
"""The first four steps cost 1. The other four, the diagonals, cost the root of 2."""
_STEPS = ((0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


class Graph(NamedTuple):
    """Node 0 stands for everywhere off the grid. The example's own bins come next, then their neighbours."""

    mass: NDArray[Any]
    """The example's mass at each node."""
    bins: NDArray[np.uint32]
    """[rotation, node]: the bin of the other signature that the rotation brings to the node."""
    neighbours: NDArray[np.uint32]
    """[node, step], for node 0 and the example's own bins."""
    straight: int
    """The number of nodes before those that only a diagonal step reaches."""


@helper
def graph_of(example: NDArray[Any], rotations: int) -> Graph:
    scales, orientations = example.shape
    own = np.flatnonzero(example)
    node_at = np.zeros(example.size, np.uint32)
    place = np.zeros(example.size + 1, np.intp)
    mass = np.zeros(example.size + 1, example.dtype)
    nodes = 1
    for at in own:
        node_at[at], place[nodes], mass[nodes] = nodes, at, example[at // orientations, at % orientations]
        nodes += 1

    neighbours = np.zeros((nodes, len(_STEPS)), np.uint32)
    for step, (climb, turn) in enumerate(_STEPS):
        for node in range(1, len(neighbours)):
            scale = place[node] // orientations + climb
            if 0 <= scale < scales:
                at = scale * orientations + (place[node] + turn) % orientations
                if not node_at[at]:
                    node_at[at], place[nodes] = nodes, at
                    nodes += 1
                neighbours[node, step] = node_at[at]
        if step < STRAIGHT:
            straight = nodes

    bins = np.zeros((rotations, nodes), np.uint32)
    for node in range(nodes):
        orientation = place[node] % orientations
        for rotation in range(rotations):
            wrap = orientations if orientation + rotation >= orientations else 0
            bins[rotation, node] = place[node] + rotation - wrap
    return Graph(mass[:nodes], bins, neighbours, straight)
