"""What a scored TOR(MAM) reports, against the simulator's truth."""

import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from mammetry import InvalidRequest, Score, score
from tests.scoring.sites import grades, site


def value(result, name):
    return result.measurements[name].value


def test_every_detail_is_graded(usual):
    assert [[len(group) for group in grades(usual, kind)] for kind in usual.totals] == [
        [1] * 6,
        [4] * 6,
        [3] * 6,
    ]
    assert usual.totals == {
        kind: sum(map(sum, grades(usual, kind))) for kind in ("particles", "filament", "disk")
    }
    assert usual.group("particles", "A").grades == [3]
    assert usual.group("particles", "F").grades == [0]
    assert usual.passed is None
    assert usual.calibration.origin == "model-labelled"
    assert not usual.marks
    assert Score.model_validate(usual.to_dict()) == usual


def test_visibility_follows_the_physics(ours, usual):
    shot = ours.expose()
    for kind in usual.totals:
        for name in "ABC":
            truth = np.mean([detail.detectability for detail in shot.group(kind, name).details])
            assert usual.group(kind, name).visibility == pytest.approx(truth, rel=0.25)


def test_the_index_is_steady_and_knows_its_uncertainty(ours):
    results = [ours.score(seed=n, angle=n - 4, shift=(n % 3, n % 2)) for n in range(8)]
    indices = [result.quality_index for result in results]
    assert np.std(indices, ddof=1) < 0.015 * np.mean(indices)
    assert 0.4 < np.std(indices, ddof=1) / results[0].quality_index_uncertainty < 1.8


@pytest.mark.parametrize("dose", [0.25, 4])
def test_the_index_goes_as_the_root_of_dose(ours, usual, dose):
    result = ours.score(dose=dose, electronic_noise=0)
    assert result.quality_index / usual.quality_index == pytest.approx(dose**0.5, rel=0.05)


def test_the_measurements_say_what_changed(ours, usual):
    dim, blurred = ours.score(dose=0.8), ours.score(blur=0.12)
    for result in dim, blurred:
        assert result.quality_index < usual.quality_index - 5 * usual.quality_index_uncertainty
        assert value(result, "contrast") == pytest.approx(value(usual, "contrast"), rel=0.05)
    assert value(dim, "noise") > 1.08 * value(usual, "noise")
    assert value(dim, "sharpness") == pytest.approx(value(usual, "sharpness"), rel=0.05)
    assert value(blurred, "noise") == pytest.approx(value(usual, "noise"), rel=0.01)
    assert value(blurred, "sharpness") < 0.8 * value(usual, "sharpness")
    truth = ours.expose().noise
    assert value(usual, "pixel_value") == pytest.approx(truth.mean, rel=0.04)
    assert value(usual, "pixel_noise") == pytest.approx(truth.sd, rel=0.04)


def test_bpm_distances_grow_as_the_film_departs_from_the_reference(ours, usual):
    poor = ours.score(dose=0.15)
    assert value(poor, "tissue_distance") > 2 * value(usual, "tissue_distance")
    for group in usual.groups[6:]:
        assert 0 < group.features["bpm_distance"] < 0.6
    assert (
        poor.group("disk", "A").features["bpm_distance"]
        > 2 * usual.group("disk", "A").features["bpm_distance"]
    )


@pytest.mark.parametrize("features", ["best", "paper"])
def test_absent_details_total_nothing_even_under_dust(ours, features):
    shot = ours.expose(ours.layout.without(), dust=400, dead_pixels=400, angle=20)
    result = score(shot.film, ours.phantom, features=features)
    assert result.totals == {"particles": 0, "filament": 0, "disk": 0}
    assert ours.worst_error(shot, result) < 0.2
    defects = np.array([(defect.x, defect.y) for defect in shot.defects])
    assert len(result.marks) > 100
    assert (
        np.mean([np.hypot(*(defects - (mark.x, mark.y)).T).min() < mark.radius + 2 for mark in result.marks])
        > 0.98
    )


@pytest.mark.parametrize("kind", ["particles", "filament", "disk"])
def test_one_kind_may_be_absent(ours, usual, kind):
    result = ours.score(ours.layout.without(kind))
    assert result.totals[kind] == 0
    for other in usual.totals.keys() - {kind}:
        assert result.totals[other] == pytest.approx(usual.totals[other], abs=2)


def test_the_hubs_of_plain_filaments_are_not_taken_for_disks_that_moved():
    starry = site(700)
    assert starry.score(starry.layout.without("disk"), dose=4).totals["disk"] == 0


def test_dust_on_the_very_places_of_absent_details_earns_nothing(ours, usual):
    film = ours.expose(ours.layout.without("particles").without("filament")).film
    dust = np.zeros(film.pixels.shape, np.float32)
    for group in usual.groups[:12]:
        for detail in group.details[:1] if group.kind == "particles" else group.details:
            dust[round(detail.y), round(detail.x)] = 1500
    result = score(replace(film, pixels=film.pixels + cv2.GaussianBlur(dust, (0, 0), 1)), ours.phantom)
    assert (result.totals["particles"], result.totals["filament"]) == (0, 0)


@pytest.mark.parametrize("output", ["raw", "processed"])
def test_dead_lines_are_marked_and_earn_nothing(ours, output):
    result = ours.score(ours.layout.without("filament"), dead_lines=20, output=output)
    assert sum(mark.kind == "line" for mark in result.marks) >= 5
    assert all(group in (None, [0] * 4) for group in grades(result, "filament"))


@pytest.mark.parametrize("strength", [8, 20, 150])
@pytest.mark.parametrize("thing", ["scratch", "hair", "blob"])
def test_dirt_over_a_group_earns_it_no_grade(ours, usual, thing, strength):
    film = ours.expose(ours.layout.without("particles")).film
    dirt = np.zeros(film.pixels.shape, np.float32)
    for group in usual.groups[:6]:
        x, y = round(group.x), round(group.y)
        if thing == "scratch":
            cv2.line(dirt, (x - 50, y - 30), (x + 50, y + 35), 1, 2)
        else:
            cv2.ellipse(dirt, (x, y), (25, 15), 30, 0, 300, 1, 2 if thing == "hair" else -1)
    result = score(
        replace(film, pixels=film.pixels + strength * cv2.GaussianBlur(dirt, (0, 0), 0.6)), ours.phantom
    )
    assert all(group in (None, [0]) for group in grades(result, "particles"))


def test_a_badly_blurred_film_is_scored_low_and_not_taken_for_another_copy(ours, usual):
    assert ours.score(blur=0.3).quality_index < 0.65 * usual.quality_index


def test_an_eight_bit_export_is_scored(ours, usual):
    stored = ours.expose().film.stored
    density = np.log(stored.max() / stored)
    result = score(np.rint(255 * density / density.max()).astype(np.uint8), ours.phantom, pixel_size=0.1)
    assert result.quality_index == pytest.approx(usual.quality_index, rel=0.08)


def test_a_wrong_pixel_size_is_pointed_out(ours):
    assert (
        "0.70 times its enrolled size" in score(ours.expose().film, ours.phantom, pixel_size=0.07).notes[-1]
    )


def test_particles_too_faint_to_enrol_are_graded_on_a_better_film():
    one = site(24, films=1)
    bare = [group.name for group in one.phantom.groups if not group.details]
    assert one.score(dose=16).group("particles", bare[0]).grades >= [2]


@pytest.mark.parametrize("exposure", [{"field": (90, 170)}, {"collimator": 40}], ids=str)
def test_a_group_outside_the_field_is_not_measured(ours, usual, exposure):
    result = ours.score(**exposure)
    lost = [group for group in result.groups if group.not_measured]
    assert 0 < len(lost) == len(result.repeat_reasons)
    for group, whole in zip(result.groups, usual.groups, strict=True):
        if group in lost:
            assert (group.grades, group.visibility, result.totals[group.kind]) == (None, None, None)
        else:
            assert group.visibility == pytest.approx(whole.visibility, rel=0.1, abs=2.5)
    assert result.quality_index == pytest.approx(usual.quality_index, rel=0.06)


@pytest.mark.parametrize("side", [50, 180])
@pytest.mark.parametrize("kind", ["particles", "filament", "disk"])
def test_a_group_under_a_lead_marker_is_not_measured(ours, usual, kind, side):
    film, group = ours.expose().film, usual.group(kind, "B")
    x, y = (
        np.mean([(detail.x, detail.y) for detail in group.details], axis=0)
        if kind == "particles"
        else (group.details[0].x, group.details[0].y)
    )
    left, top, side = round(x) - side, round(y) - side, 2 * side
    pixels = film.pixels.copy()
    under = pixels[max(top, 0) : top + side, max(left, 0) : left + side]
    under[:] = 2**film.bits - 60 + np.random.default_rng(0).integers(-2, 3, under.shape)
    assert score(replace(film, pixels=pixels), ours.phantom).group(kind, "B").grades is None


def test_a_mottled_plate_is_scored_and_its_disks_are_harder_to_see(ours, usual):
    film = ours.expose().film
    mottle = cv2.GaussianBlur(np.random.default_rng(1).normal(size=film.pixels.shape).astype("f4"), (0, 0), 8)
    result = score(replace(film, pixels=film.pixels + 2 * mottle / mottle.std()), ours.phantom)
    assert None not in result.totals.values()
    assert value(result, "visibility_disk") < 0.6 * value(usual, "visibility_disk")
    assert value(result, "visibility_particles") > 0.85 * value(usual, "visibility_particles")


def test_the_container_makes_no_difference(ours, usual):
    film, file = ours.expose().film, io.BytesIO()
    Image.fromarray(film.stored).save(file, "PNG", compress_level=0)
    result = score(file.getvalue(), ours.phantom, pixel_size=film.pixel_size)
    assert result.negative
    assert result.totals == usual.totals
    assert result.quality_index == pytest.approx(usual.quality_index, rel=1e-4)
    for name in usual.measurements:
        assert value(result, name) == pytest.approx(value(usual, name), rel=0.01), name


def test_the_papers_features_can_grade_the_particles(ours, usual):
    result = score(ours.expose().film, ours.phantom, features="paper")
    assert result.parameters.features == "paper"
    assert grades(result, "particles")[::5] == [[3], [0]]
    assert grades(result, "disk") == grades(usual, "disk")
    with pytest.raises(InvalidRequest):
        score(ours.expose().film, ours.phantom, features="other")
