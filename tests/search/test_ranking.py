import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mammetry.search.clusters import find_clusters
from mammetry.search.ranking import best_places, pooled

maps = arrays(
    np.float32,
    array_shapes(min_dims=2, max_dims=2, max_side=14),
    elements=st.sampled_from([0, 1, 2, 3, 4, 5, np.nan, np.inf]),
    fill=st.nothing(),
)


@given(maps, st.integers(1, 6), st.floats(0, 5))
def test_best_places_equal_a_plain_search(distances, count, gap):
    minima = [
        (value, y, x)
        for (y, x), value in np.ndenumerate(distances)
        if np.isfinite(value) and value == np.nanmin(distances[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2])
    ]
    expected = []
    for value, y, x in sorted(minima):
        is_worst = len(minima) > 1 and value == np.nanmax(distances)
        if not is_worst and all((x - u) ** 2 + (y - v) ** 2 >= gap**2 for u, v in expected):
            expected.append([x, y])
    assert best_places(distances, count, gap).tolist() == expected[:count]


@given(maps, st.integers(1, 4))
def test_pooling_keeps_the_least_of_each_block(distances, side):
    for (y, x), value in np.ndenumerate(pooled(distances, side)):
        block = distances[y * side : (y + 1) * side, x * side : (x + 1) * side]
        assert np.isnan(value) if np.isnan(block).all() else value == np.nanmin(block)


@given(maps)
def test_clusters_of_any_map_lie_on_it(distances):
    for cluster in find_clusters(distances, 0.2, 0.6):
        assert 0 <= cluster.x <= distances.shape[1] - 1
        assert 0 <= cluster.y <= distances.shape[0] - 1
        assert 0 < cluster.score <= cluster.spots


@pytest.mark.parametrize("zoom", [1, 3])
def test_a_group_of_faint_spots_beats_a_strong_line_and_one_perfect_match(zoom):
    distances = np.random.default_rng(0).uniform(0.9, 1, (400, 400)).astype(np.float32)
    distances[100, 20:380] -= 0.7
    distances[200, 50] = 0
    for x, y in ((300, 300), (310, 296), (291, 305), (302, 312), (297, 288)):
        distances[y, x] = 0.6
    best, second, *_ = find_clusters(distances.repeat(zoom, 0).repeat(zoom, 1), 0.2 / zoom, 1.0)
    assert math.dist((best.x, best.y), (300 * zoom, 300 * zoom)) < 5 * zoom
    assert best.spots >= 5
    assert best.score > 2 * second.score


@pytest.mark.parametrize("second_minimum", [0.2, 0.25])
def test_one_spot_with_two_minima_is_no_cluster(second_minimum):
    distances = np.ones((100, 100), np.float32)
    distances[48:53, 48:53] = 0.3
    distances[50, 48], distances[50, 52] = 0.2, second_minimum
    assert find_clusters(distances, 0.2, 1.2) == []
