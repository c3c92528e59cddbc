import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.feature import graycomatrix

from mammetry.texture.glcm import LEVELS, TRANSLATIONS, glcms
from mammetry.texture.perturbation import delta, delta_plus, mgld, perturbation, perturbation_image

images = arrays(
    np.uint16, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=12), elements=st.integers(0, 63)
)
matrices = (
    arrays(np.float64, 6, elements=st.integers(0, 5)).filter(np.any).map(lambda counts: counts / counts.sum())
)


def exact_perturbation(background, entry, growth):
    """Equation 8: the distance to the matrix in which the other non-zero entries pay for the growth (6)."""
    others = [j for j, share in enumerate(background) if share > 0 and j != entry]
    each = growth / len(others)
    return growth / (2 * background[entry] + growth) + sum(each / (2 * background[j] - each) for j in others)


@given(images)
def test_matrices_equal_scikit_images(levels):
    theirs = graycomatrix(levels, [1], np.radians([0, 45, 90, 135]), levels=LEVELS, normed=True)
    assert np.array_equal(glcms(levels), theirs.reshape(LEVELS**2, 4).T)


def test_distances_on_a_matrix_small_enough_to_check_by_eye():
    region, background = np.array([0.5, 0.25, 0.25, 0]), np.array([0.25, 0.75, 0, 0])
    assert delta_plus(region, background) == pytest.approx(1 / 3 + 1)
    assert delta(region, background) == pytest.approx(1 / 3 + 1 / 2 + 1)
    k = (2 + 2 / 3) / 2
    assert perturbation(region, background) == pytest.approx([1 / 3 + k / 4, 0, 1 + k / 4, 0])


@given(matrices, matrices, matrices)
def test_delta_is_a_metric(a, b, c):
    assert delta(a, a) == 0
    assert delta(a, b) == pytest.approx(delta(b, a))
    assert delta(a, c) <= delta(a, b) + delta(b, c) + 1e-12


def test_the_fast_perturbation_follows_the_exact_one():
    noise = np.random.default_rng(0).normal(16, 4, (9, 160, 160)).clip(0, 63).astype(np.uint16)
    noise[0, 40:44, 50:54] += 25
    region, background = glcms(noise[0])[0], np.mean([glcms(tile)[0] for tile in noise[1:]], axis=0)
    fast, growth = perturbation(region, background), region - background
    grown = np.flatnonzero(growth > 0)
    assert not fast[growth <= 0].any()
    assert (background[grown] == 0).any()

    exact = np.array([exact_perturbation(background, entry, growth[entry]) for entry in grown])
    assert np.median(np.abs(fast[grown] / exact - 1)) < 0.01
    # The forms part as an entry's growth nears what the rarest entries can pay.
    assert fast[grown] == pytest.approx(exact, rel=0.2)


@given(images)
def test_a_pixel_takes_its_least_perturbation(levels):
    tables = np.random.default_rng(1).uniform(1, 2, (4, LEVELS**2))
    image = perturbation_image(levels, tables)
    height, width = levels.shape
    for y, x in np.ndindex(height, width):
        values = [
            table[LEVELS * levels[y, x] + levels[y + dy, x + dx]]
            if y + dy < height and 0 <= x + dx < width
            else 0
            for table, (dy, dx) in zip(tables, TRANSLATIONS, strict=True)
        ]
        assert image[y, x] == pytest.approx(min(values))


def test_mgld():
    image = np.array([[9.0, 7, 1], [2, 3, 2]])
    assert mgld(image, image > 5) == pytest.approx(np.log(2) * 6)
    assert mgld(image, image > 9) == mgld(image, image > 0) == 0
