"""The films here are made in the test, so that the right figures follow from a line of arithmetic."""

import math

import cv2
import numpy as np
import pytest

from mammetry import Film, FilmRejected, score
from mammetry import simulation as sim
from mammetry.phantoms.drawn import load_drawn
from mammetry.reports.score import score_files
from mammetry.tables import read_table

LEVEL, SD, PIXEL = 1000.0, 12.0, 0.1
Y, X = np.mgrid[:1400, :1200]


def noise(seed=0):
    return SD * np.random.default_rng(seed).standard_normal(X.shape, np.float32)


def measured(values, phantom="flat"):
    return score(Film(np.rint(values).astype(np.uint16), PIXEL), phantom)


def figures(result):
    return {name: measurement.value for name, measurement in result.measurements.items()}


def places(result, *kinds):
    return sorted((round(mark.x), round(mark.y)) for mark in result.marks if mark.kind in kinds)


@pytest.mark.parametrize("seed", range(3))
def test_white_noise_gives_its_analytic_figures_and_no_marks(seed):
    result = measured(LEVEL + noise(seed), None)
    found = figures(result)
    assert (result.phantom, result.passed, result.marks) == ("flat", True, [])
    assert found["pixel_value"] == pytest.approx(LEVEL, abs=0.3)
    assert found["snr"] == pytest.approx(LEVEL / SD, rel=0.015)
    assert found["uniformity"] < 0.1
    assert found["nnps_high"] == pytest.approx((SD * PIXEL / LEVEL) ** 2, rel=0.05)
    assert np.mean(result.curves["variance_map"]) == pytest.approx(SD**2, rel=0.01)
    assert np.array(result.curves["nps"])[:, 1] == pytest.approx((SD * PIXEL) ** 2, rel=0.1)


def test_noise_smoothed_along_x_has_the_filters_spectrum():
    result = measured(LEVEL + cv2.filter2D(noise(), -1, np.array([[0.15, 0.7, 0.15]])))
    frequency, _, across, down = np.array(result.curves["nps"])[3:].T
    gain = 0.7 + 0.3 * np.cos(2 * np.pi * frequency * PIXEL)
    assert across == pytest.approx((SD * PIXEL * gain) ** 2, rel=0.13)
    assert down == pytest.approx((SD * PIXEL) ** 2, rel=0.13)


def test_a_slope_is_nonuniformity_and_not_noise():
    result = measured(LEVEL * (1 + 0.3 * (X / 1200 - 0.5)) + noise())
    assert figures(result)["uniformity"] == pytest.approx(15 * 110 / 120, abs=0.1)
    assert figures(result)["snr"] == pytest.approx(LEVEL / SD, rel=0.015)
    assert (result.passed, result.marks) == (False, [])


def test_a_site_sets_the_offset_and_the_limits():
    ours = load_drawn(b'extends = "flat"\noffset = 400\n[limits]\nsnr = { least = 60 }')
    result = measured(LEVEL + noise(), ours)
    assert figures(result)["snr"] == pytest.approx(600 / SD, rel=0.015)
    assert result.failures[0].startswith("SNR is")


def test_defective_pixels_are_found_to_the_pixel_and_left_out_of_the_noise():
    values = LEVEL + noise()
    values[700, 600], values[0, 0], values[1399, 31], values[300:303, 900:903] = 0, 16000, 1150, 0
    result = measured(values)
    assert places(result, "pixel") == [(0, 0), (31, 1399), (600, 700)]
    assert places(result, "cluster") == [(901, 301)]
    assert (len(result.marks), figures(result)["defective_pixels"]) == (4, 12)
    assert figures(result)["snr"] == pytest.approx(LEVEL / SD, rel=0.015)


def test_whole_partial_wide_and_faint_lines_are_found():
    values = LEVEL + noise()
    values[:, 199:202], values[498:503] = 0, 0
    values[900:1100, 800] *= 1.05
    values[1250] *= 0.996
    result = measured(values)
    assert [x for x, _ in places(result, "column")] == [200, 800]
    assert sorted(y for _, y in places(result, "row")) == [500, 1250]
    (partial,) = (mark for mark in result.marks if mark.x == 800)
    assert np.array(partial.points)[:, 1] == pytest.approx([900, 1099], abs=3)
    assert (len(result.marks), result.passed) == (4, False)


@pytest.mark.parametrize(("radius", "contrast"), [(10, -0.04), (30, 0.01), (100, -0.015), (40, -0.5)])
def test_a_blotch_is_marked_once(radius, contrast):
    result = measured(
        LEVEL * (1 + contrast * np.exp(-((X - 400) ** 2 + (Y - 900) ** 2) / (2 * radius**2))) + noise()
    )
    (mark,) = result.marks
    assert mark.kind == "blotch"
    assert math.dist((mark.x, mark.y), (400, 900)) < radius / 2


@pytest.mark.parametrize("gain", [0, 0.5, 2])
def test_a_patch_of_odd_noise_is_marked(gain):
    result = measured(LEVEL + noise() * np.where((abs(X - 900) < 40) & (abs(Y - 300) < 40), gain, 1))
    assert (figures(result)["variance_patches"], result.passed) == (1, False)
    assert math.dist(places(result, "variance_patch")[0], (900, 300)) < 15


@pytest.mark.parametrize(
    "dead", [np.s_[300:380, 300:380], np.s_[:, 300:350], np.s_[:, 600:612]], ids=["block", "band", "strip"]
)
def test_a_large_dead_area_never_passes(dead):
    values = LEVEL + noise()
    values[dead] = 0
    assert measured(values).passed is False


def test_stripes_are_measured_as_banding():
    result = measured(LEVEL * (1 + 0.01 * (-1) ** X) + noise())
    assert (figures(result)["banding"], result.passed) == (pytest.approx(1, abs=0.02), False)


def test_a_detector_with_a_third_of_its_pixels_dead_never_passes():
    assert measured((LEVEL + noise()) * (noise(1) > -SD / 2)).passed is False


def test_a_step_in_gain_across_the_detector_never_passes():
    assert measured(LEVEL * np.where(X > 700, 0.97, 1) + noise()).passed is False


@pytest.mark.parametrize(
    ("outside", "value"),
    [(X > 1000, 9000), ((X > 950) | (abs(Y - 700) > 550), 60), ((X > 550) | (abs(Y - 700) > 400), 9000)],
    ids=["raw beam beside", "collimator", "raw beam around"],
)
def test_only_the_block_is_measured(outside, value):
    result = measured(np.where(outside, value, LEVEL) + noise())
    assert figures(result)["pixel_value"] == pytest.approx(LEVEL, abs=0.3)
    assert (result.passed, result.marks) == (True, [])


@pytest.mark.parametrize("phantom", ["flat", None])
def test_a_processed_film_is_refused_with_the_cause(phantom):
    with pytest.raises(FilmRejected, match="FOR PROCESSING") as rejection:
        score(sim.expose(sim.flat_block(), field=(90, 90), output="processed").film, phantom)
    assert rejection.value.code == "needs_raw"


@pytest.mark.parametrize("dose", [0.1, 1])
@pytest.mark.parametrize("layout", [sim.breast(), sim.tormam(), sim.acr_small(), sim.acr_dm().without()])
def test_a_breast_or_a_phantom_is_not_a_flat_field(layout, dose):
    with pytest.raises(FilmRejected, match="not a flat field"):
        score(sim.expose(layout, pixel_size=0.2, dose=dose).film, "flat")


def test_the_files_hold_the_plots_and_the_spectrum():
    film = sim.expose(sim.flat_block(), field=(90, 90)).film
    result = score(film)
    files = score_files(film, result)
    for name in ("variance.png", "nps.png", "overlay.png"):
        assert cv2.imdecode(np.frombuffer(files[name], np.uint8), cv2.IMREAD_COLOR).std() > 5
    assert [row.number("nps") for row in read_table(files["nps.csv"], ["nps"])] == [
        row[1] for row in result.curves["nps"]
    ]
