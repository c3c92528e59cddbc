import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from mammetry import InvalidRequest, match
from mammetry.search.breast import Tissue
from tests.search.scenes import film, mammogram, patch, places


def outline(air=10, padding=0):
    """Half an ellipse, a label, a bright border and a stretch of padding, at 0.5 mm."""
    y, x = np.indices((440, 400))
    radius = np.hypot(x / 180, (y - 230) / 170)
    texture = 20 * gaussian_filter(np.random.default_rng(0).normal(size=x.shape), 2)
    pixels = air + np.clip(6 * (1 - radius), 0, 1) * (150 + texture)
    pixels[20:70, 230:270] = pixels[:12] = 250
    pixels[:, 330:] = padding
    return pixels.astype(np.uint8), radius


@pytest.mark.parametrize(("air", "padding"), [(0, 0), (10, 0), (30, 0), (10, 255)])
@pytest.mark.parametrize("turns", [0, 1])
def test_air_labels_and_borders_are_left_out(air, padding, turns):
    pixels, radius = outline(air, padding)
    if padding:
        pixels[:, 330:370] = air
    breast = np.rot90(Tissue(film(np.rot90(pixels, turns), 0.5)).breast(), -turns)
    assert not breast[radius > 1].any()
    assert breast[:, 12:][radius[:, 12:] < 0.92].all()


def test_a_dark_place_inside_the_breast_is_kept():
    pixels, _ = outline()
    pixels[200:240, 60:100] = 0
    assert Tissue(film(pixels, 0.5)).breast()[200:240, 60:100].all()


def test_a_film_with_no_air_is_all_searched():
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(600, 600)), 3)
    fat_beside_muscle = 100 + 60 * noise + 80 * (np.arange(600) > 350)
    ramp = np.indices((600, 600))[0]
    for pixels in (patch(), noise, fat_beside_muscle, ramp, np.zeros((300, 300)), np.ones((2, 1))):
        assert Tissue(film(pixels)).breast() is None


@pytest.mark.parametrize("output", ["raw", "processed", "digitised"])
def test_a_search_keeps_to_the_breast(output):
    shot = mammogram(output=output)
    calcifications = places(shot, "calcification")
    found = match(shot.film, calcifications[0])
    assert found.result.area == "breast"
    assert all(np.isfinite(found.distances[y, x]) for x, y in calcifications)
    assert np.isnan(found.distances[:60, -150:]).all()


def test_the_whole_film_is_searched_on_request_or_for_an_example_outside_the_breast():
    pixels, _ = outline()
    pixels[230, 90] = pixels[400, 300] = 255
    assert np.isfinite(match(film(pixels, 0.5), (90, 230), whole_film=True).distances).all()
    assert match(film(pixels, 0.5), (300, 400)).result.area == "film"
    with pytest.raises(InvalidRequest, match="--whole-film"):
        match(film(pixels, 0.5), (90, 230), region=(280, 380, 40, 40))
