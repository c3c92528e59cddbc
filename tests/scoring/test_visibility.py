"""The observer and its helpers, against noise whose statistics are known."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mammetry.blocks import block_means, blur, crop
from mammetry.visibility.defects import repair_dead_pixels
from mammetry.visibility.index import Sightings, quality_index
from mammetry.visibility.noise import NoiseSpectrum
from mammetry.visibility.observer import Observer
from mammetry.visibility.shapes import Patch, Shape

SHAPES = {"point": Shape(0, 0, 1), "line": Shape(0, 0, 1.5, 40, 30), "disk": Shape(0, 0, 15)}


def noise(seed=0, side=1280, correlation=0.0):
    white = np.random.default_rng(seed).normal(size=(side, side)).astype(np.float32)
    return cv2.GaussianBlur(white, (0, 0), correlation) if correlation else white


def observer(image):
    return Observer(image, NoiseSpectrum.measure(image, np.ones(image.shape, bool), 0.1))


def test_white_noise_has_a_flat_spectrum_even_through_a_mask():
    image = 3 * noise()
    usable = np.ones(image.shape, bool)
    usable[100:300, 50:700] = False
    spectrum = NoiseSpectrum.measure(image + 100 * ~usable, usable, 0.1)
    assert spectrum.power[8:-3] == pytest.approx(9, rel=0.1)


@pytest.mark.parametrize("correlation", [0, 1.5])
@pytest.mark.parametrize("name", SHAPES)
def test_noise_alone_has_a_visibility_of_unit_variance(name, correlation):
    looking = observer(noise(correlation=correlation))
    everywhere = looking.everywhere(SHAPES[name])
    assert everywhere[80:-80, 80:-80].std() == pytest.approx(1, rel=0.04)
    assert looking.visibility(SHAPES[name].moved(500, 300)) == pytest.approx(everywhere[300, 500], abs=1e-3)


def test_a_speck_in_white_noise_is_seen_almost_as_by_the_ideal_observer():
    image, shape = noise(), Shape(400.3, 500.6, 1)
    spectrum = observer(image).spectrum
    speck = shape.template(0.7)
    signal = np.zeros_like(image)
    speck.on(signal)[0][:] = 5 * speck.values
    assert Observer(signal, spectrum).visibility(shape) == pytest.approx(np.linalg.norm(signal), rel=0.03)


def test_the_stated_precision_of_the_noise_estimate_is_its_scatter():
    observers = [observer(noise(seed, side=512)) for seed in range(40)]
    deviations = [looking.deviation(SHAPES["disk"]) for looking in observers]
    assert np.std(deviations) / np.mean(deviations) == pytest.approx(
        observers[0].precision(SHAPES["disk"]), rel=0.35
    )


def test_each_kind_weighs_equally_in_the_index_and_missing_details_bias_nothing():
    expected = {"few": [40.0, 20.0], "many": [4.0] * 50}
    assert quality_index(
        {kind: (values, values) for kind, values in expected.items()}
    ).value == pytest.approx(17)
    for halved in expected:
        kinds = {
            kind: Sightings(np.multiply(v, 0.5 if kind == halved else 1), v) for kind, v in expected.items()
        }
        assert quality_index(kinds).value == pytest.approx(17 * 0.75)
    partial = quality_index(
        {"few": ([np.nan, 20.0], expected["few"]), "many": ([np.nan] * 50, expected["many"])}
    )
    assert partial.value == pytest.approx(17)
    assert quality_index({"few": ([np.nan], [3.0])}) is None


def test_dead_pixels_are_repaired_and_specks_are_not():
    image = noise(side=200)
    image[50, 50], image[60, 60] = 40, -40
    speck = Shape(120, 120, 1).template(0.7)
    speck.on(image)[0][:] += 40 * speck.values
    repaired = repair_dead_pixels(image)
    assert np.argwhere(repaired != image).tolist() == [[50, 50], [60, 60]]


@given(st.integers(-12, 12), st.integers(-12, 12))
def test_patches_and_crops_may_hang_over_any_edge(left, top):
    image = np.arange(56.0).reshape(7, 8)
    expected = np.pad(image, 20)[20 + top : 24 + top, 20 + left : 25 + left]
    assert np.array_equal(crop(image, left, top, 5, 4), expected)
    assert Patch(left, top, np.ones((4, 5))).dot(image) == expected.sum()


def test_blocks_agree_with_plain_numpy_and_scipy():
    image = noise(side=303)
    assert block_means(image, 5) == pytest.approx(
        image[:300, :300].reshape(60, 5, 60, 5).mean((1, 3)), abs=1e-5
    )
    exact = ndimage.gaussian_filter(image, 15)[60:-60, 60:-60]
    assert np.corrcoef(blur(image, 15)[60:-60, 60:-60].ravel(), exact.ravel())[0, 1] > 0.99
    assert blur(image, 15)[60:-60, 60:-60].std() == pytest.approx(exact.std(), rel=0.03)
