"""Each measure as one linear programme, written from its definition and sharing nothing with the product."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

TOTAL = 1000.0
TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "presolve": False}


def ground(shape, sources, targets):
    (s1, o1), (s2, o2) = np.unravel_index(sources, shape), np.unravel_index(targets, shape)
    turn = np.abs(o1[:, None] - o2)
    return np.sqrt((s1[:, None] - s2) ** 2 + np.minimum(turn, shape[1] - turn) ** 2)


def minimum(costs, upper, limits, equal, value):
    result = linprog(costs, upper, limits, [equal], [value], method="highs-ds", options=TIGHT)
    assert result.success, result.message
    return result.fun


def unrotated(a, b, method, fraction):
    if method == "euclidean":
        return np.linalg.norm(a - b)
    if not a.any() and not b.any():
        return 0.0
    if not a.any() or not b.any():
        return 1.0 if method in ("bpm", "partial") else np.hypot(a.shape[0] - 1, a.shape[1] // 2)
    if method == "normalised":
        a, b = a / a.sum(), b / b.sum()
    a, b = (x * (TOTAL / (a.sum() + b.sum())) for x in (a, b))
    costs = ground(a.shape, np.flatnonzero(a), np.flatnonzero(b))
    n, m = costs.shape
    costs, ones = costs.ravel(), np.ones(n * m)
    sums = sparse.vstack(
        [sparse.kron(sparse.eye(n), np.ones((1, m))), sparse.kron(np.ones((1, n)), sparse.eye(m))]
    )
    limits = np.concatenate([a[a > 0], b[b > 0]])
    if method == "bpm":  # Charnes and Cooper's substitution: flows times t, with t = 1 / (total - matched)
        upper = sparse.hstack([sums, -limits[:, None]])
        return minimum(np.append(costs - 2, TOTAL), upper, 0 * limits, np.append(-ones, TOTAL), TOTAL) / TOTAL
    mass = min(a.sum() * (fraction if method == "partial" else 1), b.sum())
    cost = minimum(costs, sums, limits, ones, mass)
    return (cost + TOTAL - 2 * mass) / (TOTAL - mass) if method == "partial" else cost / max(a.sum(), b.sum())


def oracle(a, b, method="bpm", rotations=True, fraction=None):
    a, b = np.asarray(a, float), np.asarray(b, float)
    turns = range(a.shape[1] if rotations else 1)
    return min(unrotated(a, np.roll(b, turn, axis=1), method, fraction) for turn in turns)
