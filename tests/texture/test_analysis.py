import numpy as np
import pytest
from scipy import ndimage

from mammetry import texture

SIDE = 160
RAMP = np.linspace(-1, 1, SIDE)


def noise(seed=0, side=SIDE):
    return 1000 + 40 * ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(9, side, side)), (0, 0.6, 0.6)
    )


def particles(height):
    points = np.zeros((SIDE, SIDE))
    points[20::30, 20::30] = 1
    spots = ndimage.gaussian_filter(points, 1.8)
    return spots * height / spots.max()


def analysed(tiles, height=0):
    return texture.analyse(tiles[0] + particles(height), list(tiles[1:]))


def test_the_features_rise_with_the_particles():
    results = [analysed(noise(), height).features for height in (0, 60, 120, 240)]
    for name in results[0]:
        assert np.all(np.diff([features[name] for features in results]) > 0), name


def test_what_is_segmented_is_the_particles():
    result = analysed(noise(), 200)
    assert result.segmented[particles(200) > 120].mean() > 0.95
    assert result.segmented[particles(200) < 5].mean() < 0.002


@pytest.mark.parametrize("side", [60, 160])
@pytest.mark.parametrize("neighbours", [2, 8])
def test_an_empty_region_has_no_excess_whatever_its_size(side, neighbours):
    results = [texture.analyse(t[0], t[1 : 1 + neighbours]) for t in (noise(seed, side) for seed in range(8))]
    assert min(result.features["delta_plus"] for result in results) > 50
    assert abs(np.mean([result.features["delta_plus_excess"] for result in results])) < 8
    assert np.mean([result.segmented.mean() for result in results]) < 0.002


def test_few_grey_levels_do_not_pass_for_texture():
    offsets = np.random.default_rng(0).uniform(0, 3, (12, 9, 1, 1))
    fine = [noise(seed) / 10 + offset + 0.15 * RAMP for seed, offset in enumerate(offsets)]
    smooth, rounded = (
        np.linalg.norm([analysed(tiles).features["delta_plus_excess"] for tiles in each])
        for each in (fine, np.rint(fine))
    )
    assert rounded < 2 * smooth


def test_a_brightness_slope_changes_nothing():
    sloped = noise() + 40 * RAMP + 25 * RAMP[:, None] + 80 * np.arange(9)[:, None, None]
    assert analysed(sloped, 150).features == pytest.approx(analysed(noise(), 150).features, rel=0.01)


def test_only_the_papers_mgld_depends_on_the_grey_scale():
    usual, scaled = analysed(noise(), 150).features, analysed(7 * noise() + 300, 7 * 150).features
    assert scaled == pytest.approx(usual | {"mgld": 7 * usual["mgld"]}, rel=0.01)


def test_neighbours_with_an_edge_a_detail_or_no_picture_are_left_out():
    tiles = noise()
    expected = analysed(tiles[:5], 100)
    tiles[5, :, 100:] -= 300
    tiles[6] += particles(150)
    tiles[7, 50:110, 50:110] += 30
    tiles[8] = 0
    result = analysed(tiles, 100)
    assert result.neighbours == 4
    assert result.features == expected.features


def test_blank_tiles_give_zeros():
    result = texture.analyse(np.full((20, 20), 7, np.uint8), [np.full((20, 20), 7, np.uint8)] * 3)
    assert set(result.features.values()) == {0}


def test_one_neighbour_is_too_few():
    with pytest.raises(ValueError, match="neighbours"):
        analysed(noise()[:2])
