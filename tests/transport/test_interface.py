"""Shapes, dtypes, several examples, masks, threads and refusals."""

import numpy as np
import pytest

from mammetry.errors import InvalidRequest
from mammetry.transport import MAX_GENERAL_PIXELS, METHODS, SOLVERS, Matcher, distance
from tests.transport.strategies import crowd, signature

RANDOM = np.random.default_rng(0)
A = signature(RANDOM, (5, 6), 0.4)
B = crowd(RANDOM, A, 120).reshape(10, 12, 5, 6)


def options(method):
    return {"method": method, "fraction": 0.3 if method == "partial" else None}


@pytest.mark.parametrize("method", ["bpm", "normalised", "euclidean"])
@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "u2", "i2", "u4", "i8", "u8", "f2", "f4", "f8", "g", ">u2", ">f4"]
)
def test_any_real_dtype(method, dtype):
    np.testing.assert_array_equal(distance(A.astype(dtype), B.astype(dtype), method), distance(A, B, method))


def test_booleans_and_lists():
    np.testing.assert_array_equal(distance(A > 0, B > 0), distance(np.sign(A).tolist(), np.sign(B).tolist()))


@pytest.mark.parametrize("top", [255, 2**15, 2**16 - 1, 2**16, 2**30, 2**31, 2**32, 2**62])
@pytest.mark.parametrize("dtype", [np.uint64, np.float32])
def test_narrow_arithmetic_never_overflows(top, dtype):
    full = np.where(B[0] > 9, top, B[0]).astype(dtype)
    lone = np.zeros(A.shape, dtype)
    lone[2, 2] = top
    for a in (A, lone, full[1]):
        expected = distance(a.astype(float) / 3, full.astype(float) / 3, solver="network-simplex")
        np.testing.assert_allclose(distance(a, full), expected, rtol=0, atol=1e-9)


def test_one_fractional_value_is_not_rounded_away():
    b = B[0].astype(np.float32)
    b[-1, -1, -1] += 0.5
    np.testing.assert_allclose(distance(A, b), distance(A, b, solver="network-simplex"), rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "view", [np.s_[2:7, 3:9], np.s_[::-1, ::2], np.s_[:, 0], np.s_[4, 4], np.s_[:0], np.s_[None]]
)
def test_views_and_leading_shapes(view):
    result = distance(A, B[view])
    assert result.dtype == np.float64
    np.testing.assert_array_equal(result, distance(A, B)[view], strict=True)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32, np.int64])
@pytest.mark.parametrize("method", ["bpm", "normalised", "euclidean"])
def test_signatures_that_lie_in_planes(dtype, method):
    planes = np.ascontiguousarray(B.transpose(3, 2, 0, 1), dtype)
    wanted = RANDOM.random((10, 9)) < 0.9
    expected = np.where(wanted, distance(A, B, method)[:, 2:11], np.inf)
    np.testing.assert_array_equal(Matcher(A, method)(planes.transpose(2, 3, 1, 0)[:, 2:11], wanted), expected)


def test_a_very_large_grid():
    a = RANDOM.integers(1, 9, (60, 90))
    assert distance(a, np.roll(a, 77, axis=1)) == 0
    with pytest.raises(InvalidRequest, match="coarser grid"):
        distance(a, a, "normalised")


def test_fortran_order_and_inputs_left_alone():
    a, b = np.asfortranarray(A, float), np.asfortranarray(B, float)
    np.testing.assert_array_equal(distance(a, b), distance(A, B))
    assert np.array_equal(a, A)
    assert np.array_equal(b, B)


@pytest.mark.parametrize("method", METHODS)
def test_several_examples_give_the_least_distance(method):
    examples = B[0, :5] * 1.1
    each = [Matcher(example, **options(method))(B) for example in examples]
    np.testing.assert_allclose(
        Matcher(examples, **options(method))(B), np.min(each, axis=0), rtol=0, atol=1e-12
    )


@pytest.mark.parametrize("method", METHODS)
def test_neither_masks_nor_threads_nor_neighbours_change_a_bit(method):
    matcher = Matcher(A * 1.1, **options(method))
    order = RANDOM.integers(0, 120, (100, 400 if method in ("bpm", "euclidean") else 20))
    wanted = RANDOM.random(order.shape) < 0.9
    expected = np.where(wanted, matcher(B).ravel()[order], np.inf)
    np.testing.assert_array_equal(matcher(B.reshape(120, 5, 6)[order], wanted, threads=3), expected)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("method", ["bpm", "normalised", "euclidean"])
@pytest.mark.parametrize(
    ("value", "cause"), [(-1, "negative"), (np.nan, "NaN"), (np.inf, "infinity"), (1e300, "above")]
)
def test_bad_values(value, cause, method, solver):
    bad = B[0].astype(type(value))
    bad[-1, -1, -1] = value
    for a, b in ((A, bad), (bad[-1], A)):
        with pytest.raises(InvalidRequest, match=cause):
            distance(a, b, method, solver=solver)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"b": B[..., :5]}, "different grids"),
        ({"b": A.T}, "different grids"),
        ({"a": A.ravel()}, r"\(scales, orientations\)"),
        ({"a": B[0]}, "one signature"),
        ({"a": A[:0], "b": A[:0]}, "shape"),
        ({"b": B * 1j}, "real numbers"),
        ({"b": "film.dcm"}, "real numbers"),
        ({"a": [[1, 2], [3]]}, "rectangular"),
        ({"a": np.ma.masked_equal(A, 0)}, "masked"),
        ({"method": "emd"}, "one of bpm"),
        ({"solver": "cbc"}, "one of fast"),
        ({"rotations": 12}, "True or False"),
        ({"fraction": 0.5}, "goes with"),
        ({"method": "partial"}, "needs a fraction"),
        ({"method": "partial", "fraction": 50}, "needs a fraction"),
        ({"method": "partial", "fraction": np.nan}, "needs a fraction"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(InvalidRequest, match=cause):
        distance(**{"a": A, "b": B, **arguments})


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_fraction_larger_than_the_other_signature(solver):
    with pytest.raises(InvalidRequest, match="Lower the fraction"):
        distance(A, A / 3, "partial", solver=solver, fraction=0.5)
    assert Matcher(A, "partial", solver=solver, fraction=0.5)(A / 3) == np.inf
    assert distance(A, A / 3, "partial", solver=solver, fraction=1 / 3) == pytest.approx(2 / 3)


@pytest.mark.parametrize("solver", MAX_GENERAL_PIXELS)
def test_general_solvers_refuse_large_searches(solver):
    many = np.broadcast_to(A, (MAX_GENERAL_PIXELS[solver] + 1, *A.shape))
    with pytest.raises(InvalidRequest, match="--region"):
        distance(A, many, solver=solver)
