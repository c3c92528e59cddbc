import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.films import Film
from mammetry.sieve import signatures
from tests.sieve import oracle


def texture(shape, seed=0, smooth=1.0):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), smooth)
    return (2000 + 500 * noise).astype(np.uint16)


@pytest.mark.parametrize(
    ("shape", "polarity", "filter", "orientations"),
    [
        ((40, 75), "bright", "M", 12),
        ((70, 21), "dark", "M", 5),
        ((30, 30), "bright", "N", 4),
        ((30, 30), "dark", "N", 6),
        ((1, 20), "bright", "M", 12),
        ((20, 1), "bright", "M", 12),
        ((1, 1), "bright", "M", 12),
    ],
)
def test_equal_whole_lines_sieved_by_scipy(shape, polarity, filter, orientations):
    image = texture(shape, smooth=0.6)
    ours = signatures(
        image, bands=(0.2, 0.4, 2.8), orientations=orientations, polarity=polarity, filter=filter
    )
    assert np.array_equal(ours, oracle.signatures(image, (1, 2, 14), orientations, polarity, filter))


def test_fractional_and_negative_grey_levels():
    image = np.random.default_rng(0).normal(size=(24, 30))
    ours = signatures(image, bands=(0.4, 1.6))
    assert ours.dtype == np.float32
    assert np.allclose(ours, oracle.signatures(image, (2, 8), 12), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint16, ">u2", np.int16, np.int64, np.float32, np.float64])
def test_the_container_does_not_matter(dtype):
    image = (texture((40, 50)) // 16).astype(np.uint8)
    ours = signatures(np.asfortranarray(image.astype(dtype)))
    assert ours.shape == (40, 50, 12, 12)
    assert ours.dtype == np.uint16
    assert np.array_equal(ours, signatures(image))


FILM = texture((420, 390), smooth=2.0)


@pytest.fixture(scope="module")
def whole():
    return signatures(FILM, bands=(0.2, 0.6, 1.6))


@given(st.integers(0, 389), st.integers(0, 419), st.integers(1, 90), st.integers(1, 90))
def test_a_region_is_a_crop_of_the_whole(whole, x, y, width, height):
    width, height = min(width, 390 - x), min(height, 420 - y)
    part = signatures(FILM, bands=(0.2, 0.6, 1.6), region=(x, y, width, height))
    assert np.array_equal(part, whole[y : y + height, x : x + width])


def test_a_cascade_from_far_beyond_the_halo_is_followed():
    """Runs of 30, 29, ... 1 samples: whether the last is there decides the fate of the first, 465 away."""
    answers = []
    for shortest in (1, 2):
        lengths = [2000, *range(30, shortest - 1, -1), 2000]
        line = np.repeat(np.arange(len(lengths)) % 2, lengths)
        ours = signatures(line[None], bands=(5.8, 6.0), orientations=1, region=(2000, 0, 1, 1))
        assert ours[0, 0, 1, 0] == max(oracle.sieve_line(line, 30)[0][29, 2000], 0)
        answers.append(ours[0, 0, 1, 0])
    assert sorted(answers) == [0, 1]


@pytest.mark.parametrize("pixel_size", [0.2, 0.1, 0.05])
def test_bands_are_lengths_on_the_film_at_any_slant(pixel_size):
    half = round(6 / pixel_size)
    y, x = np.mgrid[-half : half + 1, -half : half + 1] * pixel_size
    disk = 100 * (np.hypot(x, y) <= 1.7).astype(np.uint8)
    centre = signatures(Film(disk, pixel_size), region=(half, half, 1, 1))[0, 0]
    assert (centre[7] == 100).all()  # 2.8 to 4 mm
    assert centre.sum() == 1200


def test_orientations_run_anticlockwise():
    rising = np.fliplr(np.eye(41, dtype=np.uint8))
    assert np.flatnonzero(signatures(rising)[20, 20].sum(axis=0) == 0).tolist() == [3]


def test_a_film_needs_its_pixel_size():
    with pytest.raises(FilmRejected, match="pixel size"):
        signatures(Film(FILM))


@pytest.mark.parametrize(
    "options",
    [
        {"region": (380, 0, 20, 5)},
        {"region": (0, 0, 0, 5)},
        {"bands": ()},
        {"bands": (1, 1)},
        {"bands": (float("nan"),)},
        {"orientations": 0},
        {"polarity": "light"},
        {"filter": "m"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InvalidRequest):
        signatures(FILM, **options)
