import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from mammetry import Film, FilmRejected, score
from mammetry import simulation as sim

LAYOUT = sim.acr_dm(seed=3, scatter=3)
FIELD = (160, 160)
PLAIN = {"dose": 2, "field": FIELD}


def scored(layout=LAYOUT, **settings):
    return score(sim.expose(layout, **(PLAIN | settings)).film, "acr-dm")


@pytest.fixture(scope="module")
def shot():
    return sim.expose(LAYOUT, **PLAIN)


@pytest.fixture(scope="module")
def usual(shot):
    return score(shot.film)


def test_a_sound_film_is_recognised_and_passes_with_nothing_marked(usual):
    assert (usual.phantom, usual.passed, usual.failures, usual.marks, usual.notes) == (
        "acr-dm",
        True,
        [],
        [],
        [],
    )
    assert usual.measurements["insert_width"].value == pytest.approx(70 * 1.05, abs=0.2)
    assert usual.measurements["insert_length"].value == pytest.approx(130 * 1.05, abs=0.2)


def test_displaced_objects_are_found_where_they_lie(shot, usual):
    for group in (group for group in usual.groups if group.name in "ABCD"):
        truth = shot.group(group.kind, group.name).details
        assert len(group.details) == len(truth)
        for detail in group.details:
            assert min(math.dist((detail.x, detail.y), (t.x, t.y)) for t in truth) < 7


@pytest.mark.parametrize(
    "settings",
    [
        {"angle": 179.8},
        {"angle": -90, "mirrored": True},
        {"angle": 44.6, "mirrored": True, "dust": 150, "dead_pixels": 50},
        {"angle": 3, "pixel_size": 0.07, "magnification": 1.12, "field": (110, 160)},
        {"angle": -2, "output": "processed"},
        {"raw_patch": 45, "collimator": 8, "label": True},
    ],
    ids=str,
)
def test_pose_and_clutter_do_not_change_the_totals(usual, settings):
    shot = sim.expose(LAYOUT, seed=7, **(PLAIN | settings))
    result = score(shot.film, "acr-dm")
    assert result.passed
    assert result.totals == pytest.approx(usual.totals, abs=1)
    for group in sim.acr_dm().groups:
        placed = result.group(group.kind, group.name)
        assert math.dist(shot.to_phantom(placed.x, placed.y), (group.x, group.y)) < 0.2


def test_the_container_and_its_polarity_change_nothing(shot, usual):
    bare = score(Film(shot.film.stored, 0.1), "acr-dm")
    assert (bare.totals, bare.negative, usual.negative) == (usual.totals, True, False)
    assert bare.quality_index == pytest.approx(usual.quality_index, rel=0.002)
    assert bare.measurements["cnr"].value == pytest.approx(usual.measurements["cnr"].value, rel=0.005)


def test_wax_denser_than_the_body_is_found_too():
    assert scored(sim.acr_dm(insert=0.05), angle=12).passed


def test_scores_and_the_index_fall_with_dose(usual):
    half, eighth = scored(dose=0.5), scored(dose=0.125)
    assert all(usual.totals[kind] > half.totals[kind] > eighth.totals[kind] for kind in usual.totals)
    assert half.quality_index == pytest.approx(usual.quality_index / 2, rel=0.08)
    assert eighth.passed is False
    assert any(failure.startswith("The fibre score is 0") for failure in eighth.failures)


def test_blur_lowers_sharpness(usual):
    assert scored(blur=0.12).measurements["sharpness"].value < 0.8 * usual.measurements["sharpness"].value


@pytest.mark.parametrize("dose", [0.2, 1, 5])
def test_a_dusty_empty_insert_earns_nothing(dose):
    result = scored(LAYOUT.without(), dose=dose, dust=200, dead_pixels=100, dead_lines=2)
    assert result.passed is False
    assert [group.grades for group in result.groups] == [[0]] * 18


@pytest.mark.parametrize("sigma", [20, 50])
def test_the_halo_that_sharpening_draws_inside_the_insert_is_no_mass(sigma):
    log = -np.log(sim.expose(LAYOUT.without(), **PLAIN).film.stored, dtype=np.float32)
    result = score(Film(3 * log - 2 * cv2.GaussianBlur(log, (0, 0), sigma), 0.1), "acr-dm")
    assert not any(group.details for group in result.groups)


def test_lumps_of_grit_neither_earn_points_nor_hide_objects(usual):
    grit = [
        sim.Detail("grit", "", "disk", g.x + 2, g.y - 1, 1.4, 0.3)
        for g in LAYOUT.groups
        if g.kind != "specks"
    ]
    assert scored(LAYOUT.without().plus(*grit)).totals == {"fibre": 0, "specks": 0, "mass": 0}
    assert scored(LAYOUT.plus(*grit)).totals["mass"] >= 3


@pytest.mark.parametrize("angle", [0, 180])
def test_counting_stops_at_a_missing_object_but_the_rest_are_listed(angle):
    result = scored(LAYOUT.without(group="A"), angle=angle)
    assert (result.totals, result.passed) == ({"fibre": 0, "specks": 0, "mass": 0}, False)
    for kind in result.totals:
        assert [(result.group(kind, name).grades, result.group(kind, name).counted) for name in "ABC"] == [
            ([0], 0),
            ([1], 0),
            ([1], 0),
        ]


def test_specks_alone_tell_which_way_round_the_insert_lies():
    result = scored(LAYOUT.without("fibre").without("mass"), angle=180)
    assert result.totals["specks"] >= 4


@pytest.mark.parametrize(
    ("length", "specks", "arc", "points"), [(9, 4, 0.9, 1), (6.5, 3, 0.6, 0.5), (4, 1, 0.3, 0)]
)
def test_part_of_an_object_earns_part_of_a_point(length, specks, arc, points):
    layout = LAYOUT.changed("fibre", "A", length=length).changed("mass", "A", arc=arc)
    result = scored(layout.without("specks", "A", keep=specks), dose=4)
    assert [result.group(kind, "A").grades for kind in result.totals] == [[points]] * 3
    assert result.group("fibre", "A").features["length_mm"] == pytest.approx(length, abs=0.6)
    assert points == 1 or set(result.totals.values()) == {points}


def test_a_broken_fibre_counts_by_its_longest_piece():
    (fibre,) = (detail for detail in LAYOUT.details if (detail.kind, detail.group) == ("fibre", "A"))
    gap = replace(fibre, x=fibre.x + 1.4, y=fibre.y + 1.4, length=2, contrast=-fibre.contrast)
    assert scored(LAYOUT.plus(gap), dose=8).group("fibre", "A").features["length_mm"] == pytest.approx(
        6, abs=0.6
    )


def test_dead_lines_are_marked_and_change_nothing(shot, usual):
    stored = shot.film.stored.astype(np.float32)
    fibre, specks = shot.group("fibre", "B"), shot.group("specks", "B")
    stored[:, round(fibre.x)] = 0
    stored[round(specks.y) + 20] *= 0.9
    result = score(Film(stored, 0.1), "acr-dm")
    assert result.totals == usual.totals
    assert result.quality_index == pytest.approx(usual.quality_index, rel=0.02)
    column, row = result.marks
    assert (column.kind, column.x, row.y) == ("line", round(fibre.x), round(specks.y) + 20)


def test_the_count_may_stop_before_an_object_that_is_off_the_film():
    result = scored(sim.acr_dm(), dose=1, field=(150, 120), shift=(0, -14))
    assert result.group("fibre", "F").not_measured or result.group("specks", "F").not_measured
    assert result.passed
    assert result.totals["fibre"] >= 3


def test_a_long_scratch_is_no_fibre():
    scratch = sim.Detail("scratch", "", "rod", -20, 50, 0.8, 0.02, 34, 45)
    result = scored(sim.acr_dm().without("fibre", "A").plus(scratch))
    assert result.group("fibre", "A").grades == [0]
    assert [mark.kind for mark in result.marks] == ["streak"]


def test_artefacts_are_marked_where_they_lie():
    strays = {
        "spot": sim.Detail("stray", "", "sphere", -10, 20, 0.3, 0.3),
        "streak": sim.Detail("stray", "", "rod", -12, -40, 0.6, 0.03, 8, 10),
        "blotch": sim.Detail("stray", "", "disk", 13, -21, 5, -0.02),
    }
    shot = sim.expose(sim.acr_dm().plus(*strays.values()), **PLAIN)
    marks = score(shot.film).marks
    assert sorted(mark.kind for mark in marks) == sorted(strays)
    for mark in marks:
        assert math.dist(shot.to_phantom(mark.x, mark.y), (strays[mark.kind].x, strays[mark.kind].y)) < 1


@pytest.mark.parametrize("collimator", [0, 10])
def test_snr_and_cnr_match_the_simulator(collimator):
    shot = sim.expose(LAYOUT, heel=0, collimator=collimator, **PLAIN)
    noise, figures = shot.noise, score(shot.film).measurements
    assert figures["snr"].value == pytest.approx(noise.mean / noise.sd, rel=0.02)
    assert figures["cnr"].value == pytest.approx(noise.signal * math.expm1(0.06) / noise.sd, rel=0.03)


def test_a_known_makers_offset_is_left_out_of_snr(shot, usual):
    mean = usual.measurements["pixel_value"].value
    snr = score(shot.dicom(Manufacturer="HOLOGIC, Inc.")).measurements["snr"].value
    assert snr == pytest.approx(usual.measurements["snr"].value * (mean - 50) / mean)


def test_a_processed_film_has_no_snr_and_says_why():
    result = scored(output="processed")
    assert not {"snr", "cnr"} & set(result.measurements)
    assert "raw films" in result.notes[0]


def test_objects_off_the_film_are_not_measured_and_give_no_verdict():
    result = scored(sim.acr_dm(), field=(150, 120), shift=(0, 14))
    assert result.group("specks", "A").grades is None
    assert (result.totals["specks"], result.passed) == (None, None)
    assert "specks A" in result.repeat_reasons[0]


@pytest.mark.parametrize("layout", [sim.flat_block(), sim.acr_small(), sim.tormam(), sim.breast()])
def test_other_things_are_rejected(layout):
    with pytest.raises(FilmRejected, match="no insert of 70 by 130"):
        score(sim.expose(layout, pixel_size=0.2).film, "acr-dm")


@pytest.mark.parametrize("phantom", ["acr-dm", "flat"])
@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (700, 700)])
def test_blank_and_tiny_films_are_rejected(phantom, shape):
    with pytest.raises(FilmRejected) as rejection:
        score(np.zeros(shape, np.uint16), phantom, pixel_size=0.1)
    assert rejection.value.code == "phantom_not_found"
