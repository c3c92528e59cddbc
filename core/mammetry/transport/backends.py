"""Two general solvers of the balanced transportation problem: POT's network simplex, and PuLP on HiGHS.

Each takes supplies, demands and costs, and returns the cheapest flow. An infinite cost forbids an arc.
"""

from collections.abc import Callable

import numpy as np

from mammetry.errors import MammetryError
from mammetry.transport.ground import Floats
from mammetry.transport.options import Solver

Backend = Callable[[Floats, Floats, Floats], Floats]

_LP_TOTAL = 1e4
"""HiGHS's tolerances are absolute. At this total they lie above rounding error and below what matters."""


def network_simplex(supply: Floats, demand: Floats, costs: Floats) -> Floats:
    import ot

    allowed = np.isfinite(costs)
    prohibitive = 2 * costs[allowed].max() + 1  # dearer than the two arcs that it could stand in for
    total = supply.sum()
    flow, log = ot.emd(
        supply / total,
        demand / total,
        np.where(allowed, costs, prohibitive),
        numItermax=10**9,
        log=True,
        center_dual=False,
        check_marginals=False,
    )
    if log["warning"] is not None:
        raise MammetryError("solver_failed", f"The network simplex failed: {log['warning']}.")
    return np.asarray(flow * total)


def linear_programme(supply: Floats, demand: Floats, costs: Floats) -> Floats:
    import highspy
    import pulp

    unit = supply.sum() / _LP_TOTAL
    problem = pulp.LpProblem("transport", pulp.LpMinimize)
    warehouses, markets = np.nonzero(np.isfinite(costs))
    arcs = [problem.add_variable(f"arc_{n}", lowBound=0) for n in range(len(markets))]
    problem += pulp.lpDot(costs[warehouses, markets].tolist(), arcs)
    for ends, amounts in ((warehouses, supply), (markets, demand)):
        for end, amount in enumerate(amounts):
            problem += pulp.lpSum([arcs[n] for n in np.flatnonzero(ends == end)]) == float(amount / unit)
    tolerances = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-10}
    problem.solve(pulp.HiGHS(msg=False, presolve="off", **tolerances))
    if problem.solverModel.getModelStatus() != highspy.HighsModelStatus.kOptimal:  # alike in PuLP 3 and 4
        raise MammetryError("solver_failed", "HiGHS found no optimal transport plan.")
    flow = np.zeros(costs.shape)
    flow[warehouses, markets] = [max(arc.value(), 0.0) * unit for arc in arcs]
    return flow


BACKENDS: dict[Solver, Backend] = {"network-simplex": network_simplex, "pulp": linear_programme}
