"""Each measure as a transportation problem with a dummy warehouse and market, for a general solver."""

import math
from dataclasses import dataclass, field

import numpy as np

from mammetry.transport.backends import Backend
from mammetry.transport.ground import ROUNDING, Floats, ground_costs, step_costs
from mammetry.transport.options import Method


@dataclass(frozen=True)
class Plan:
    """``flow[i, j]`` goes from the i-th non-zero bin of one signature to the j-th of the other."""

    distance: float
    flow: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    rotation: int = 0
    """The second signature was first rolled back by this many orientations."""


def best_plan(a: Floats, b: Floats, method: Method, rotations: int, fraction: float, solve: Backend) -> Plan:
    """The cheapest plan over ``rotations`` turns of ``b``. Its distance is infinite if there is none."""
    if fraction * a.sum() > b.sum() * (1 + ROUNDING):
        return Plan(math.inf)
    if not (a.any() and b.any()):
        farthest = 1.0 if method in ("bpm", "partial") else step_costs(*a.shape).max()
        return Plan(farthest if a.any() or b.any() else 0.0)
    best = Plan(math.inf)
    for rotation in range(rotations):
        problem = _Problem(a, np.roll(b, -rotation, axis=1), solve)
        match method:
            case "normalised":
                distance, flow = problem.normalised()
            case "unnormalised":
                distance, flow = problem.unnormalised()
            case "partial":
                distance, flow = problem.partial(fraction)
            case _:
                distance, flow = problem.best_partial(best.distance)
        if distance < best.distance:
            best = Plan(distance, flow, rotation)
    return best


class _Problem:
    """Transport between the non-zero bins of two signatures. Each measure returns its value and its flow."""

    def __init__(self, a: Floats, b: Floats, solve: Backend) -> None:
        sources = np.flatnonzero(a)
        targets = np.flatnonzero(b)
        self.supply, self.demand = a.ravel()[sources], b.ravel()[targets]
        self.supplied, self.demanded = float(self.supply.sum()), float(self.demand.sum())
        self.costs = ground_costs(a.shape, sources, targets)
        self.shared = float(np.minimum(a, b).sum())
        self.solve = solve

    def normalised(self) -> tuple[float, Floats]:
        flow = self.solve(self.supply / self.supplied, self.demand / self.demanded, self.costs)
        return self._cost(flow), flow

    def unnormalised(self) -> tuple[float, Floats]:
        flow = self._with_dummies(min(self.supplied, self.demanded), dummy_cost=0)
        return self._cost(flow) / max(self.supplied, self.demanded), flow

    def partial(self, fraction: float) -> tuple[float, Floats]:
        flow = self._with_dummies(min(fraction * self.supplied, self.demanded), dummy_cost=1)
        return self._mean_cost(flow), flow

    def best_partial(self, to_beat: float) -> tuple[float, Floats]:
        """Dinkelbach's iteration. It stops after one solve if no plan beats ``to_beat``.

        A plan beats D if it profits when each matched unit earns 2 - D. Charging that much for unmatched
        supply is the same thing, and keeps every cost non-negative.
        """
        guess = min(to_beat, 1 - self.shared / (self.supplied + self.demanded - self.shared))
        while True:
            flow = self._with_dummies(0, dummy_cost=1 - guess / 2, between_dummies=0)
            distance = self._mean_cost(flow)
            if distance >= guess - ROUNDING:
                return distance, flow
            guess = distance

    def _with_dummies(self, matched: float, dummy_cost: float, between_dummies: float = math.inf) -> Floats:
        """The flow between real bins when the dummies take and give all but ``matched``."""
        costs = np.full((len(self.supply) + 1, len(self.demand) + 1), float(dummy_cost))
        costs[:-1, :-1], costs[-1, -1] = self.costs, between_dummies
        supply = np.append(self.supply, self.demanded - matched)
        demand = np.append(self.demand, self.supplied - matched)
        return self.solve(supply, demand, costs)[:-1, :-1]

    def _cost(self, flow: Floats) -> float:
        return float(np.vdot(flow, self.costs))

    def _mean_cost(self, flow: Floats) -> float:
        """The cost of each unit that moves, when those that are not matched go to or from a dummy at 1."""
        matched, total = float(flow.sum()), self.supplied + self.demanded
        return max(self._cost(flow) + total - 2 * matched, 0.0) / (total - matched)
