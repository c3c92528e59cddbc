"""Why two signatures match: the transport plan behind their distance."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry.transport.backends import network_simplex
from mammetry.transport.checks import as_signature, check_arcs
from mammetry.transport.general import best_plan
from mammetry.transport.ground import ROUNDING, Floats, ground_costs
from mammetry.transport.matcher import distance, too_faint
from mammetry.transport.options import Method, check_options

_CURVE_POINTS = 101


class Move(Record):
    """Mass of the example that is matched in the other signature. Bins are (scale, orientation)."""

    source: tuple[int, int]
    target: tuple[int, int]
    mass: float
    cost: float
    """For each unit of mass. It is 0 for mass that stays in its bin."""


class Explanation(Record):
    """The plan that gives the distance between two signatures."""

    schema_version: Literal[1] = 1
    method: Method
    distance: float
    rotation: int
    """The orientations by which the other signature is turned anticlockwise from the example."""
    fraction: float
    """The share of the example that is matched."""
    example: list[list[float]]
    other: list[list[float]]
    """Turned back by ``rotation``, so that it lines up with the example. Moves refer to this."""
    moves: list[Move]
    """Heaviest first. For the method "normalised", masses are shares of 1."""
    curve: list[tuple[float, float]]
    """The partial distance at this rotation against the matched fraction, with its exact minimum."""


def explain(
    a: ArrayLike, b: ArrayLike, method: Method = "bpm", rotations: bool = True, fraction: float | None = None
) -> Explanation:
    """How the signature ``a`` is carried onto the signature ``b``. The options are those of ``distance``."""
    check_options(method, "network-simplex", fraction, rotations)
    if method == "euclidean":
        raise InvalidRequest("invalid_option", "The method euclidean moves nothing, so it has no plan.")
    a = as_signature(a, "a").astype(np.float64)
    b = as_signature(b, "b", a.shape).astype(np.float64)
    check_arcs(int(np.count_nonzero(a) * np.count_nonzero(b)))
    plan = best_plan(a, b, method, a.shape[1] if rotations else 1, fraction or 0.0, network_simplex)
    if plan.distance == np.inf:
        raise too_faint(fraction)
    b = np.roll(b, -plan.rotation, axis=1)
    return Explanation(
        method=method,
        distance=plan.distance,
        rotation=plan.rotation,
        fraction=_share(plan.flow, 1.0 if method == "normalised" else a.sum()),
        example=a.tolist(),
        other=b.tolist(),
        moves=_moves(a, b, plan.flow),
        curve=_curve(a, b),
    )


def _share(flow: Floats, total: float) -> float:
    return min(float(flow.sum() / total), 1.0) if flow.size else 0.0


def _moves(a: Floats, b: Floats, flow: Floats) -> list[Move]:
    sources, targets = np.argwhere(a).tolist(), np.argwhere(b).tolist()
    costs = ground_costs(a.shape, np.flatnonzero(a), np.flatnonzero(b))
    moves = [
        Move(source=sources[i], target=targets[j], mass=flow[i, j], cost=costs[i, j])
        for i, j in np.argwhere(flow > ROUNDING * flow.sum())
    ]
    return sorted(moves, key=lambda move: -move.mass)


def _curve(a: Floats, b: Floats) -> list[tuple[float, float]]:
    most = min(1.0, b.sum() / a.sum()) if a.any() else 0.0
    best = min(_share(best_plan(a, b, "bpm", 1, 0.0, network_simplex).flow, a.sum()), most)
    fractions = np.union1d(np.linspace(0, most, _CURVE_POINTS), [best]).tolist()
    return [(f, float(distance(a, b, "partial", False, "network-simplex", f))) for f in fractions]
