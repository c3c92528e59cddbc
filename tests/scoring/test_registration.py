"""The phantom is found wherever it lies, and nothing else is taken for it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammetry import Film, FilmRejected, score
from mammetry import simulation as sim
from mammetry.registration.adjustment import RegionMatch, adjust
from mammetry.registration.pose import Pose
from tests.scoring.sites import site

poses = st.builds(
    Pose,
    x=st.floats(-3000, 3000),
    y=st.floats(-3000, 3000),
    rotation=st.floats(-180, 180),
    pixels_per_mm=st.floats(2, 40),
    mirrored=st.booleans(),
)


@given(poses)
def test_a_pose_inverts_and_survives_its_matrix(pose):
    points = np.array([(0, 0), (30, -7), (-100, 55.5)])
    assert pose.to_phantom(pose.to_film(points)) == pytest.approx(points, abs=1e-8)
    assert Pose.from_matrix(pose.matrix).to_film(points) == pytest.approx(pose.to_film(points), abs=1e-8)


def test_one_wrong_region_does_not_move_the_pose():
    coarse = Pose(x=500, y=500, rotation=10, pixels_per_mm=10)
    true = Pose(x=501.5, y=499, rotation=10.1, pixels_per_mm=10.01)
    places = np.random.default_rng(0).uniform(-50, 50, (8, 2))
    shifts = true.to_film(places) - coarse.to_film(places)
    shifts[3] += (6, -5)
    matches = [
        RegionMatch(*pair, 30, 100 * np.eye(2)) for pair in zip(coarse.to_film(places), shifts, strict=True)
    ]
    assert adjust(coarse, matches).to_film(places) == pytest.approx(true.to_film(places), abs=0.05)


@pytest.mark.parametrize(
    "exposure",
    [
        {"angle": 180},
        {"angle": -179.7, "mirrored": True},
        {"angle": 47, "mirrored": True, "output": "processed"},
        {"angle": 90, "pixel_size": 0.07, "magnification": 1.1},
        {"pixel_size": 0.05, "output": "digitised", "magnification": 1.0},
        {"magnification": 1.8, "field": (240, 300)},
        {"angle": -100, "dose": 1 / 16},
        {"collimator": 12, "label": True, "dust": 100, "dead_pixels": 100, "dead_lines": 2, "blotches": 3},
    ],
    ids=str,
)
def test_groups_land_on_the_same_spots(ours, exposure):
    shot = ours.expose(**exposure)
    result = score(shot.film, ours.phantom)
    assert ours.worst_error(shot, result) < 0.2
    assert result.pose.mirrored == exposure.get("mirrored", False)


@pytest.mark.parametrize("angle", [0, 160])
def test_the_details_alone_are_enough(ours, angle):
    shot = ours.expose(replace(ours.layout, tissue=None), angle=angle, mirrored=True, dose=0.5)
    assert ours.worst_error(shot, score(shot.film, ours.phantom)) < 0.2


def _only(layout, kind):
    return [detail for detail in layout.details if detail.kind == kind]


WRONG = {
    "another layout": (lambda own: sim.tormam(22), {}, "Nothing on the film|another layout"),
    "another copy": (lambda own: sim.tormam(21, copy=1), {}, "another copy"),
    "another copy at low dose": (lambda own: sim.tormam(21, copy=2), {"dose": 0.05}, "another copy|Nothing"),
    "only the particles differ": (
        lambda own: own.without("particles").plus(*_only(sim.tormam(21, copy=1), "particles")),
        {"dust": 100},
        "particles lie in other places",
    ),
    "only the layout differs": (
        lambda own: own.without().plus(*sim.tormam(23).details),
        {},
        "another layout",
    ),
    "flat field": (lambda own: sim.flat_block(), {}, "Nothing on the film"),
    "ACR phantom": (lambda own: sim.acr_dm(), {}, "Nothing on the film"),
    "breast": (lambda own: sim.breast(), {}, "Nothing on the film"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_film_is_rejected_with_the_cause(ours, name):
    layout, exposure, cause = WRONG[name]
    with pytest.raises(FilmRejected, match=cause) as rejection:
        ours.score(layout(ours.layout), **exposure)
    assert rejection.value.code == "phantom_not_found"


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((900, 700), np.uint16),
        np.full((400, 400), 255, np.uint8),
        np.ones((3, 3)),
        np.tile(np.arange(800.0), (600, 1)),
        np.random.default_rng(0).normal(size=(310, 2000)),
        (np.indices((900, 900)) // 30).sum(axis=0) % 2 * 60000,
    ],
    ids=["black", "white", "tiny", "ramp", "strip", "chequers"],
)
@pytest.mark.parametrize("named", [True, False])
def test_a_senseless_image_is_rejected(ours, pixels, named):
    with pytest.raises(FilmRejected):
        score(Film(pixels, 0.1), ours.phantom if named else None, known=[ours.phantom])


def test_a_clipped_or_reduced_film_is_rejected(ours):
    shot = ours.shots[0]
    film, group = shot.film, shot.group("particles", "F")
    clipped = replace(film, pixels=np.minimum(film.pixels, film.pixels[round(group.y), round(group.x)]))
    for code, bad in ("saturated", clipped), ("pixels_too_coarse", Film(film.pixels[::6, ::6], 0.6)):
        with pytest.raises(FilmRejected) as rejection:
            score(bad, ours.phantom)
        assert rejection.value.code == code


def test_a_film_needs_a_pixel_size(ours):
    with pytest.raises(FilmRejected) as rejection:
        score(ours.shots[0].film.pixels, ours.phantom)
    assert rejection.value.code == "pixel_size_unknown"


def test_a_film_is_recognised_among_those_known(ours):
    theirs = site(24, films=1)
    known = [theirs.phantom.renamed("theirs"), ours.phantom]
    assert score(ours.expose(angle=30).film, known=known) == score(ours.expose(angle=30).film, ours.phantom)
    assert score(theirs.expose().film, known=known).phantom == "theirs"
    assert score(sim.expose(sim.acr_dm()).film, known=known).phantom == "acr-dm"
    assert score(sim.expose(sim.flat_block()).film, known=known).phantom == "flat"
    for film in ours.expose().film, sim.expose(sim.breast()).film:
        with pytest.raises(FilmRejected, match="none of the phantoms"):
            score(film, known=known[:1])


@pytest.mark.parametrize("dose", [0.06, 0.04, 0.03, 0.02])
def test_another_layout_on_the_same_tissue_is_not_scored_0_at_a_low_dose(ours, dose):
    other = replace(ours.layout, details=sim.tormam(22).details)
    with pytest.raises(FilmRejected, match=r"another layout|so noisy"):
        ours.score(other, dose=dose)
