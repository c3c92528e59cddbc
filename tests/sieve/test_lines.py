import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammetry.errors import InvalidRequest
from mammetry.sieve import granules
from tests.sieve.oracle import sieve_line

runs = st.lists(st.tuples(st.integers(-4, 4), st.integers(1, 6)), min_size=1, max_size=30)
lines = runs.map(lambda pairs: np.repeat(*zip(*pairs, strict=True))) | st.lists(
    st.integers(0, 65535), min_size=1, max_size=80
)
filters = st.sampled_from("MN")


def test_a_line_small_enough_to_check_by_hand():
    parts, residue = granules([1, 1, 5, 3, 3, 1, 1, 0, 0, 2, 2], 3)
    assert parts.tolist() == [
        [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0, 0, -1, -1, 0, 0],
        [0, 0, 2, 2, 2, 0, 0, 0, 0, 0, 0],
    ]
    assert residue.tolist() == [1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2]


@given(lines, st.integers(0, 40), filters)
def test_granules_and_residue_rebuild_the_line(line, scales, filter):
    parts, residue = granules(line, scales, filter)
    assert np.array_equal(parts.sum(axis=0) + residue, line)


@given(lines, st.integers(1, 25), filters)
def test_equals_scipys_openings_and_closings(line, scales, filter):
    for ours, theirs in zip(granules(line, scales, filter), sieve_line(line, scales, filter), strict=True):
        assert np.array_equal(ours, theirs)


@given(lines, filters)
def test_a_sample_does_not_turn_round_within_an_octave(line, filter):
    for history in sieve_line(line, 40, filter)[0].T:
        scales = np.flatnonzero(history) + 1
        turns = np.diff(np.sign(history[scales - 1])) != 0
        assert (scales[1:][turns] > 2 * scales[:-1][turns]).all()


@pytest.mark.parametrize("line", [[], [[1, 2]], [1, np.nan]])
def test_what_is_not_a_line_is_refused(line):
    with pytest.raises(InvalidRequest):
        granules(line, 2)
