import math
from itertools import combinations

import numpy as np
import pytest

from mammetry import FilmRejected, InvalidRequest, distance, match, signatures
from mammetry.matching import comparable_signatures
from mammetry.search import MatchOptions, SearchCancelled
from tests.search.scenes import SPOTS, film, mammogram, patch, places, share_found


def test_one_calcification_finds_the_others_and_their_cluster():
    shot = mammogram()
    calcifications = places(shot, "calcification")
    found = match(shot.film, calcifications[0])
    assert (found.matches[0].x, found.matches[0].y, found.matches[0].distance) == (*calcifications[0], 0)
    assert share_found(found, calcifications, within=2, top=20) == 1
    best, truth = found.clusters[0], shot.group("calcification", "A")
    assert math.dist((best.x, best.y), (truth.x, truth.y)) < best.radius <= 30
    assert best.score > 1.5 * found.clusters[1].score


def test_a_line_finds_a_line_at_any_angle_and_not_spots():
    pixels = patch()
    found = match(pixels, (170, 100), top=15)
    assert all(abs(each.x - 170) <= 1 for each in found.matches)
    turned = match(pixels, (170, 100), target=pixels.T.copy(), top=15)
    assert all(abs(each.y - 170) <= 1 for each in turned.matches)
    fixed = match(pixels, (170, 100), target=pixels.T.copy(), rotations=False)
    assert fixed.matches[0].distance > turned.matches[0].distance + 0.1


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "euclidean"}, {"method": "normalised"}, {"method": "unnormalised"}, {"rotations": False}],
)
def test_the_map_is_the_distance_between_signatures(options):
    pixels, region = patch(), (30, 40, 24, 20)
    found = match(pixels, SPOTS[:2], region=region, scales=(0, 16), **options)
    every = signatures(pixels)
    expected = np.min([distance(every[y, x], every[40:60, 30:54], **options) for x, y in SPOTS[:2]], axis=0)
    np.testing.assert_allclose(found.distances[40:60, 30:54], expected, atol=1e-6, rtol=1e-6)
    assert np.isfinite(found.distances).sum() == found.result.searched_pixels == 24 * 20


def test_a_range_of_scales_keeps_the_bands_that_it_touches():
    pixels = patch()
    found = match(pixels, SPOTS[0], scales="0.4,1.2")
    assert found.result.scales == (0.4, 1.4)
    kept = signatures(pixels)[:, :, 2:5]
    np.testing.assert_allclose(found.distances, distance(kept[50, 40], kept), atol=1e-6)


def test_the_default_scales_follow_the_example():
    y, x = np.indices((200, 190))
    pixels = patch() + np.rint(50 * np.exp(-((x - 90) ** 2 + (y - 80) ** 2) / 400)).astype(np.uint8)
    assert match(pixels, SPOTS[0]).result.scales[1] <= 1.4
    assert match(pixels, (90, 80)).result.scales[1] >= 5.6
    assert match(pixels, [*SPOTS, (90, 80)]).result.scales[1] >= 5.6


def test_dark_structures():
    bright, dark = match(patch(), SPOTS[0]), match(255 - patch(), SPOTS[0], polarity="dark", filter="N")
    assert np.array_equal(bright.distances, dark.distances)
    assert share_found(match(255 - patch(), SPOTS[0], polarity="dark"), SPOTS, within=1, top=4) == 1


def test_a_partial_match_leaves_out_what_is_too_faint():
    found = match(patch(), SPOTS[0], method="partial", fraction=0.7)
    assert np.isinf(found.distances[10, 10])
    assert share_found(found, SPOTS, within=1, top=4) == 1


@pytest.mark.parametrize("solver", ["network-simplex", "pulp"])
def test_the_general_solvers_agree_on_a_region_and_refuse_a_film(solver):
    fast, general = (match(patch(), SPOTS[0], region=(149, 44, 2, 2), solver=s) for s in ("fast", solver))
    np.testing.assert_allclose(general.distances, fast.distances, atol=1e-6)
    with pytest.raises(InvalidRequest, match="--region"):
        match(patch(), SPOTS, solver=solver)


@pytest.mark.parametrize("separation", [0, 1, 6])
def test_matches_are_ranked_and_separated(separation):
    found = match(patch(), SPOTS[0], separation=separation, top=15)
    assert len(found.matches) == 15
    assert [each.distance for each in found.matches] == sorted(each.distance for each in found.matches)
    assert all(np.float32(each.distance) == found.distances[each.y, each.x] for each in found.matches)
    gaps = [math.dist((a.x, a.y), (b.x, b.y)) for a, b in combinations(found.matches, 2)]
    assert min(gaps) >= separation / 0.2


def test_a_mask_and_a_region_both_hold():
    mask = np.zeros((200, 190), bool)
    mask[:, 90:] = True
    found = match(patch(), SPOTS[0], mask=mask, region=(0, 100, 190, 100))
    mask[:100] = False
    assert np.array_equal(np.isfinite(found.distances), mask)
    assert math.dist((found.matches[0].x, found.matches[0].y), SPOTS[2]) <= 1


@pytest.mark.parametrize("method", ["bpm", "euclidean"])
def test_bit_depth_and_offset_change_nothing(method):
    pixels = patch()
    own = match(pixels, SPOTS[0], method=method)
    deeper = match(pixels, SPOTS[0], target=pixels.astype(np.uint16) * 200 + 999, method=method)
    assert deeper.result.gain == 200
    np.testing.assert_allclose(deeper.distances, own.distances, rtol=1e-5, atol=1e-6)
    shallower = match(pixels.astype(np.uint16) * 200, SPOTS[0], target=pixels)
    assert share_found(shallower, SPOTS, within=1, top=4) == 1
    assert shallower.matches[0].distance == 0


@pytest.mark.parametrize(("own", "other"), [(0.2, 0.1), (0.1, 0.2), (0.2, 0.15)])
def test_another_film_with_other_pixels_and_another_grey_scale(own, other):
    source, target = mammogram(0, own), mammogram(1, other, "digitised")
    found = match(source.film, places(source, "calcification")[:3], target=target.film)
    assert found.distances.shape == target.film.pixels.shape
    assert found.result.compared_pixel_size == 0.2
    assert share_found(found, places(target, "calcification"), within=0.4 / other, top=20) >= 0.9
    assert all(np.float32(each.distance) == found.distances[each.y, each.x] for each in found.matches)
    best, truth = found.clusters[0], target.group("calcification", "A")
    assert math.dist((best.x, best.y), (truth.x, truth.y)) < best.radius <= 6 / other


def test_signatures_for_an_explanation_are_those_of_the_search():
    options, target = (
        MatchOptions(at=[SPOTS[0]], scales=(0.2, 2)),
        film(patch(1).repeat(2, 0).repeat(2, 1), 0.1),
    )
    examples, others, bands = comparable_signatures(patch(), options, target, [(300, 90)])
    assert bands == (0.4, 0.6, 1.0, 1.4, 2.0)
    found = match(patch(), options, target=target)
    assert distance(examples[0], others[0]) == pytest.approx(found.distances[90, 300])


def test_fractional_grey_levels():
    assert share_found(match(patch() / 255, SPOTS[0]), SPOTS, within=1, top=4) == 1
    assert share_found(match(patch(), SPOTS[0], target=patch(1) / 7e5), SPOTS, within=1, top=4) == 1


@pytest.mark.parametrize("shape", [(60, 60), (1, 50), (2, 2)])
def test_a_blank_film_holds_nothing(shape):
    found = match(patch(), SPOTS[0], target=np.full(shape, 7, np.uint8))
    assert (found.matches, found.clusters) == ((), ())


def test_progress_rises_to_one_and_cancelling_stops():
    seen = []
    match(patch(shape=(400, 400)), SPOTS[0], progress=seen.append)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)
    assert len(set(seen)) > 3
    seen.clear()
    with pytest.raises(SearchCancelled):
        match(patch(shape=(400, 400)), SPOTS[0], progress=seen.append, cancelled=lambda: any(seen))
    assert seen[-1] < 0.5


@pytest.mark.parametrize(
    ("at", "options", "words"),
    [
        ((190, 5), {}, "190 pixels wide"),
        ((-1, 5), {}, "X,Y"),
        ((1.5, 5), {}, "whole pixels"),
        ([], {}, "X,Y"),
        ([(1, 1)] * 101, {}, "100 points"),
        ((0, 0), {}, "no bright structure"),
        (SPOTS, {"region": (100, 0, 100, 10)}, "inside the film"),
        (SPOTS, {"region": "1,2,3"}, "X,Y,W,H"),
        (SPOTS, {"scales": (2, 1)}, "scales"),
        (SPOTS, {"scales": (16, 20)}, "scales"),
        (SPOTS, {"method": "partial"}, "fraction"),
        (SPOTS, {"fraction": 0.5}, "fraction"),
        (SPOTS, {"method": "cosine"}, "bpm"),
        (SPOTS, {"pixel_size": 200}, "millimetres"),
        (SPOTS, {"top": 0}, "top"),
        (SPOTS, {"colour": 1}, "no option 'colour'"),
        (SPOTS, {"mask": np.ones((5, 6), bool)}, "6 x 5"),
        (SPOTS, {"mask": np.zeros((200, 190), bool)}, "no pixel"),
        (SPOTS, {"mask": b"text"}, "mask cannot be read"),
    ],
)
def test_a_wrong_request_is_refused_with_its_cause(at, options, words):
    with pytest.raises(InvalidRequest, match=words):
        match(patch(), at, **options)


def test_what_is_wrong_with_one_film_rejects_only_that_film():
    with pytest.raises(FilmRejected, match="inside the film"):
        match(patch(), SPOTS[0], target=patch()[:50], region=(0, 0, 100, 100))
    with pytest.raises(FilmRejected, match="pixel size"):
        match(patch(), SPOTS[0], target=film(patch(), None))
