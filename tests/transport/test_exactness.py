"""Every solver against an independent linear programme, and against cases small enough to work by hand."""

from math import hypot, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mammetry.transport import METHODS, SOLVERS, distance
from tests.transport.oracle import oracle
from tests.transport.strategies import SCALES, crowd, pairs, possible_fraction, signature

EXACT = {"abs": 1e-9, "rel": 1e-12}


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=120)
@given(pairs(), st.booleans(), st.floats(0, 1))
def test_fast_and_network_simplex_equal_the_lp(method, pair, rotations, share):
    fraction = possible_fraction(*pair, method, share)
    expected = oracle(*pair, method, rotations, fraction)
    for solver in ("fast", "network-simplex"):
        assert distance(*pair, method, rotations, solver, fraction) == pytest.approx(expected, **EXACT)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(pairs(largest=(4, 5)), st.booleans(), st.floats(0, 1))
def test_pulp_equals_the_lp(method, pair, rotations, share):
    fraction = possible_fraction(*pair, method, share)
    expected = oracle(*pair, method, rotations, fraction)
    assert distance(*pair, method, rotations, "pulp", fraction) == pytest.approx(expected, **EXACT)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("density", [0.15, 0.5, 1.0])
@pytest.mark.parametrize("method", ["bpm", "normalised", "unnormalised"])
def test_a_mixed_crowd_on_the_default_grid(method, density, scale):
    random = np.random.default_rng(1)
    a = signature(random, (12, 12), density)
    b = crowd(random, a, 70 if method == "bpm" else 5)
    expected = distance(a, b, method, solver="network-simplex")
    np.testing.assert_allclose(distance(a * scale, b * scale, method), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("noise", [1e-3, 1e-7, 1e-13])
def test_signatures_that_differ_very_little(solver, noise):
    random = np.random.default_rng(2)
    a = random.random((4, 5))
    b = a + noise * random.random((4, 5))
    for method in ("bpm", "normalised", "unnormalised"):
        assert distance(a, b, method, False, solver) == pytest.approx(oracle(a, b, method, False), abs=1e-11)


@pytest.mark.parametrize("grid", [(2, 17), (3, 40), (30, 2)])
@pytest.mark.parametrize("method", ["bpm", "normalised", "unnormalised"])
def test_long_grids(grid, method):
    random = np.random.default_rng(4)
    a = signature(random, grid, 0.5)
    b = crowd(random, a, 5)
    expected = distance(a, b, method, solver="network-simplex")
    np.testing.assert_allclose(distance(a, b, method), expected, rtol=0, atol=1e-9)


def bins(**masses):
    """A 4 x 8 signature: ``s1o2=5`` puts 5 at scale 1, orientation 2."""
    result = np.zeros((4, 8))
    for name, mass in masses.items():
        result[int(name[1]), int(name[3])] = mass
    return result


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("a", "b", "method", "fraction", "expected"),
    [
        (bins(s0o0=2), bins(s3o6=5), "normalised", None, hypot(3, 2)),
        (bins(s0o0=2), bins(s3o6=5), "unnormalised", None, 2 * hypot(3, 2) / 5),
        (bins(s0o0=2), bins(s3o6=5), "partial", 0.5, (hypot(3, 2) + 1 + 4) / 6),
        (bins(s0o0=2), bins(s3o6=5), "euclidean", None, hypot(2, 5)),
        (bins(s0o0=2), bins(s3o6=5), "bpm", None, 1),
        (bins(s3o4=1, s0o0=1), bins(s3o4=1, s0o7=1), "bpm", None, 1 / 2),
        # A diagonal move does not pay when little is shared, and does when much is.
        (bins(s3o4=1, s0o0=1), bins(s3o4=1, s1o1=1), "bpm", None, 2 / 3),
        (bins(s3o4=3, s0o0=1), bins(s3o4=3, s1o1=1), "bpm", None, sqrt(2) / 4),
        # Giving up one straight move for two diagonal ones pays only when nearly all is shared.
        (bins(s3o4=5, s0o0=1, s1o2=1), bins(s3o4=5, s1o1=1, s2o3=1), "bpm", None, 3 / 8),
        (bins(s3o4=50, s0o0=1, s1o2=1), bins(s3o4=50, s1o1=1, s2o3=1), "bpm", None, 2 * sqrt(2) / 52),
        (bins(), bins(), "bpm", None, 0),
        (bins(), bins(), "normalised", None, 0),
        (bins(), bins(s0o0=1), "bpm", None, 1),
        (bins(s0o0=1), bins(), "bpm", None, 1),
        (bins(s0o0=1), bins(), "normalised", None, 5),
        (bins(), bins(s0o0=1), "unnormalised", None, 5),
    ],
)
def test_by_hand(a, b, method, fraction, expected, solver):
    assert distance(a, b, method, False, solver, fraction) == pytest.approx(expected, abs=1e-12)


@given(pairs(largest=(20, 24)), st.sampled_from(["bpm", "euclidean"]), st.integers(0, 23))
def test_symmetric_and_blind_to_rotation(pair, method, turn):
    a, b = pair
    assert distance(np.roll(b, turn, axis=1), a, method) == pytest.approx(distance(a, b, method), **EXACT)
    assert distance(a, a, method) == 0


@given(pairs(), st.floats(0, 1))
def test_no_fraction_beats_bpm(pair, share):
    fraction = possible_fraction(*pair, "partial", share)
    assert distance(*pair) <= distance(*pair, "partial", fraction=fraction) + 1e-12


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("scale", [1e-300, 1e-30, 1e140])
def test_the_unit_of_mass_makes_no_difference(solver, scale):
    a, b = np.random.default_rng(3).random((2, 3, 4))
    for method in ("bpm", "normalised", "unnormalised"):
        assert distance(a * scale, b * scale, method, solver=solver) == pytest.approx(
            oracle(a, b, method), **EXACT
        )
