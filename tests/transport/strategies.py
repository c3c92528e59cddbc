"""Pairs of signatures that strain a solver."""

import numpy as np
from hypothesis import strategies as st

KINDS = ("sparse", "dense", "near-equal", "nudged", "empty")
SCALES = (1, 40_000, 0.37)
"""Masses that select 16-bit, 32-bit and floating-point arithmetic."""


def signature(random, grid, density):
    return random.integers(1, 30, grid) * (random.random(grid) < density)


def partner(random, a, kind):
    """A signature to compare with ``a``."""
    match kind:
        case "sparse":
            return signature(random, a.shape, 0.2)
        case "dense":
            return signature(random, a.shape, 0.9)
        case "near-equal":  # where diagonal moves and rerouting pay
            b = np.maximum(a + random.integers(-3, 4, a.shape) * (random.random(a.shape) < 0.7), 0)
        case "nudged":
            moved = np.minimum(a, random.integers(0, 12, a.shape))
            b = a - moved + np.roll(moved, random.integers(-1, 2, 2), axis=(0, 1))
        case _:
            return np.zeros_like(a)
    return np.roll(b, random.integers(a.shape[1]), axis=1)


@st.composite
def pairs(draw, largest=(6, 8)):
    grid = draw(st.integers(1, largest[0])), draw(st.integers(1, largest[1]))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    a = signature(random, grid, draw(st.sampled_from([0.2, 0.5, 1.0, 0.0])))
    b = partner(random, a, draw(st.sampled_from(KINDS)))
    scale = draw(st.sampled_from(SCALES))
    if scale < 1:
        a, b = (x * random.uniform(0.9, 1.1, grid) for x in (a, b))
    return a * scale, b * scale


def possible_fraction(a, b, method, share):
    """``share`` of the largest fraction that a partial match of this pair allows."""
    if method != "partial":
        return None
    return share * min(1.0, b.sum() / a.sum()) if a.any() else share


def crowd(random, a, count):
    return np.stack([partner(random, a, KINDS[n % len(KINDS)]) for n in range(count)])
