import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammetry.blocks import peaks
from mammetry.phantoms.acr.rules import count
from mammetry.registration.insert import find_insert
from mammetry.registration.pose import Pose
from mammetry.visibility.statistics import search_threshold


@given(st.lists(st.sampled_from([0, 0.5, 1]), max_size=8))
def test_the_total_is_the_leading_whole_points_and_the_one_after(points):
    whole = len(list(itertools.takewhile(lambda earned: earned == 1, points)))
    assert sum(count(points)) == sum(points[: whole + 1])


def test_an_unmeasured_object_leaves_the_total_open_only_if_the_count_reaches_it():
    assert count([1, None, 1]) == [1, None, None]
    assert count([0.5, None, 1]) == [0.5, 0, 0]


def test_noise_tops_the_search_threshold_as_often_as_it_should():
    sigma = 2.0
    field = cv2.GaussianBlur(
        np.random.default_rng(0).standard_normal((3000, 3000), np.float32), (0, 0), sigma
    )
    threshold = search_threshold(field.size / (2 * sigma**2), 300)
    assert len(peaks(field / field.std(), threshold)) == pytest.approx(300, rel=0.25)


@given(st.floats(-180, 180), st.floats(0.95, 1.2), st.sampled_from([-8, 8]))
def test_an_insert_is_found_at_any_angle_size_and_contrast(angle, magnification, contrast):
    pose = Pose(x=451.3, y=447.8, rotation=angle, pixels_per_mm=5 * magnification)
    corners = pose.to_film([(-35, -65), (35, -65), (35, 65), (-35, 65)])
    insert = cv2.fillConvexPoly(
        np.zeros((900, 900), np.uint8), np.rint(16 * corners).astype(np.int32), (1,), shift=4
    )
    pixels = (
        100
        + contrast * insert.astype(np.float32)
        + np.random.default_rng(0).standard_normal((900, 900), np.float32)
    )
    found = find_insert(pixels, 0.2, (70, 130), (0.9, 1.25))
    assert min(np.abs(each.to_film((35, 65)) - corners[2]).max() for each in found.poses()) < 2
