"""Enrolment finds the details whatever their arrangement, and makes portable data."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mammetry import FilmRejected, InvalidRequest, Phantom, Score, enrol, propose, score
from mammetry import simulation as sim
from mammetry.grading import load_calibration
from mammetry.phantoms.phantom import fingerprint
from mammetry.phantoms.regions import GROUPS, Click, read_regions
from tests.scoring.sites import references, site

FORMATS = Path(__file__).parents[1] / "formats"


def misses(phantom, shot, kind, name):
    """For each true detail, the distance in mm to the nearest enrolled one."""
    (group,) = (group for group in phantom.groups if (group.kind, group.name) == (kind, name))
    found = phantom.first_pose.to_film([(detail.x, detail.y) for detail in group.details])
    true = np.array([(detail.x, detail.y) for detail in shot.group(kind, name).details])
    assert len(found) <= len(true) + (kind == "particles")
    return np.linalg.norm(true[:, None] - found, axis=2).min(axis=1) * shot.film.pixel_size


@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_each_detail_is_found_in_its_group(seed):
    (shot,) = references(sim.tormam(seed), 1, dose=4, dust=60, dead_pixels=60, label=True, collimator=3)
    phantom = enrol(shot.film, shot.regions_csv(error=2))
    for name in "ABCDEF":
        assert misses(phantom, shot, "disk", name).max() < 0.25
        assert misses(phantom, shot, "filament", name).max() < 1.3
    for name in "ABC":
        assert np.mean(misses(phantom, shot, "particles", name) < 0.1) > 0.9


def test_groups_are_proposed_and_ranked(ours):
    proposal = propose([shot.film for shot in ours.shots])
    for kind, name, x, y in proposal.clicks:
        true = ours.shots[0].group(kind, name)
        assert name > "C" or np.hypot(x - true.x, y - true.y) < 20
        assert min(np.hypot(x - g.x, y - g.y) for g in ours.shots[0].groups if g.kind == kind) < 35
    assert "particles F" in proposal.missing
    assert set(proposal.missing) <= {"particles E", "particles F"}
    assert b"particles,F,," in proposal.to_csv()
    again = read_regions(proposal.to_csv(), GROUPS["tormam"], ours.shots[0].film.pixels.shape)
    assert [click[:2] for click in again] == [click[:2] for click in proposal.clicks]


def test_enrolment_films_may_differ_in_pose_pixels_and_processing(ours):
    first = ours.shots[0]
    negative = replace(first.film, pixels=first.film.stored, inverted=False)
    others = [
        ours.expose(angle=175, mirrored=True, pixel_size=0.07),
        ours.expose(seed=8, output="processed", dust=200),
    ]
    phantom = enrol([negative, negative, *(shot.film for shot in others)], first.regions_csv())
    assert phantom.films == 3
    assert np.mean(misses(phantom, first, "particles", "C") < 0.1) > 0.9
    result = score(ours.expose(seed=9).film, phantom)
    assert result.quality_index == pytest.approx(ours.score(seed=9).quality_index, rel=0.08)


def test_an_enrolment_film_is_not_flattered():
    gaps, uncorrected = [], []
    for seed in 24, 25, 26:
        one = site(seed, films=1)
        film = one.shots[0].film
        own, fresh = score(film, one.phantom), one.score()
        source = one.phantom.sources[0].model_copy(update={"share": 0})
        flattered = score(film, one.phantom.model_copy(update={"sources": [source]}))
        assert own.quality_index == pytest.approx(fresh.quality_index, rel=0.04)
        for mine, theirs, raw, group in zip(
            own.groups, fresh.groups, flattered.groups, one.phantom.groups, strict=True
        ):
            for a, b, c in (
                zip(mine.details, theirs.details, raw.details, strict=True) if group.details else ()
            ):
                if mine.visibility < 8:
                    gaps.append(a.visibility - b.visibility)
                    uncorrected.append(c.visibility - b.visibility)
    assert np.mean(uncorrected) > 0.6
    assert abs(np.mean(gaps)) < 0.35


def test_an_exposure_is_known_again_however_it_is_saved():
    pixels = np.random.default_rng(0).integers(0, 4096, (401, 350)).astype(np.uint16)
    forms = [pixels, 4095 - pixels, np.rot90(pixels), pixels[::-1], pixels.astype("f4") + 7]
    assert len({fingerprint(form) for form in forms}) == 1
    assert fingerprint(np.roll(pixels, 1, axis=0)) != fingerprint(pixels)


def test_a_film_of_another_phantom_spoils_no_enrolment(ours):
    with pytest.raises(FilmRejected, match=r"Enrolment film 2: .*another copy"):
        enrol([ours.shots[0].film, ours.expose(sim.tormam(21, copy=1)).film], ours.shots[0].regions_csv())


@pytest.mark.parametrize("layout", [sim.flat_block(), sim.breast(), sim.acr_dm(), sim.tormam(1).without()])
def test_only_a_tormam_enrols_as_one(layout):
    with pytest.raises(FilmRejected, match="Too few"):
        enrol(sim.expose(layout).film)


def test_clicks_for_another_film_are_refused(ours):
    with pytest.raises((FilmRejected, InvalidRequest), match="click"):
        enrol(ours.shots[0].film, sim.expose(sim.tormam(30)).regions_csv())


def test_swapped_clicks_are_pointed_out(ours):
    regions = ours.shots[0].regions_csv().replace(b"disk,A", b"disk,_").replace(b"disk,D", b"disk,A")
    phantom = enrol(ours.shots[0].film, regions.replace(b"disk,_", b"disk,D"))
    assert any("disk D is much plainer than disk A" in note for note in phantom.notes)


CLEAN = b"kind,group,x,y\nparticles,A,10,20\nfilament,B,30.5,40\ndisk,C,50,60\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        b"\xef\xbb\xbfOur clicks;;;\r\nKind;Group;X;Y\r\n\r\n"
        b"Discs;c;50;60\r\nParticle; a ;10;20\r\nFilaments;B;30,5;40\r\n",
        b"y\tx\tgroup\tkind\tnote\n20\t10\tA\tparticles\tok\n"
        b"40\t30.5\tB\tfilament\n60\t50\tC\tdisk\n60\t50\tC\tdisk\n\t\tF\tdisk",
    ],
)
def test_clicks_are_read_as_people_save_them(text):
    assert read_regions(text, GROUPS["tormam"], (100, 100)) == [
        Click("particles", "A", 10, 20),
        Click("filament", "B", 30.5, 40),
        Click("disk", "C", 50, 60),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"mass,A,1,1", "Line 5.*kind should be"),
        (b"disk,AB,1,1", "letter from A to F"),
        (b"disk,,1,1", "letter from A to F"),
        (b"disk,A,1,100", "off the first film"),
        (b"disk,A,1,", "y should be a number"),
        (b"disk,C,1,1", "already given"),
    ],
)
def test_a_wrong_click_is_named(row, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_regions(CLEAN + row, GROUPS["tormam"], (100, 100))


def test_a_phantom_is_portable_and_holds_no_tags(ours, usual, tmp_path):
    shot = ours.shots[0]
    data = enrol(shot.dicom(patient="Doe^Jane", unit="Room 77"), shot.regions_csv()).to_bytes()
    assert b"Doe^Jane" not in data
    assert b"Room 77" not in data
    ours.phantom.save(tmp_path)
    loaded = Phantom.load(tmp_path)
    assert score(ours.expose().film, loaded) == usual
    assert loaded == ours.phantom
    Phantom.from_bytes(data).save(tmp_path)
    assert Phantom.load(tmp_path / f"phantom-{ours.phantom.id}.json").id == ours.phantom.id


def test_a_phantom_keeps_its_identity_and_carries_a_calibration(ours):
    calibration = load_calibration().model_copy(update={"name": "readers"})
    changed = Phantom.from_bytes(ours.phantom.renamed("other").with_calibration(calibration).to_bytes())
    assert changed.id == ours.phantom.id != site(24, films=1).phantom.id
    assert score(ours.expose().film, changed).calibration.name == "readers"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data | {"format": 2}, "later release"),
        (lambda data: data | {"groups": data["groups"] * 2}, "not those of a tormam"),
        (lambda data: data | {"landmarks": data["landmarks"] | {"parts": "AAAA"}}, "not whole"),
        (
            lambda data: (
                data | {"groups": [data["groups"][6] | {"details": data["groups"][6]["details"] * 2}]}
            ),
            "too many details",
        ),
        (lambda data: data | {"groups": [data["groups"][0] | {"x": 900}]}, "far from its group"),
        (lambda data: [], "not a phantom"),
    ],
)
def test_a_damaged_phantom_is_refused(ours, change, cause):
    with pytest.raises(InvalidRequest, match=cause):
        Phantom.from_bytes(json.dumps(change(json.loads(ours.phantom.to_bytes()))).encode())


def test_stored_formats_keep_opening(ours):
    stored = Score.model_validate_json((FORMATS / "score-1.json").read_bytes())
    result = score(ours.expose().film, FORMATS / "phantom-1")
    assert result.phantom_id == stored.phantom_id
    assert result.group("particles", "A").grades == stored.group("particles", "A").grades == [3]


def test_a_small_acr_phantom_is_enrolled_and_found():
    layout = sim.acr_small(3)
    shots = references(layout, 2)
    phantom = enrol([shot.film for shot in shots], shots[0].regions_csv(error=1), kind="acr-small")
    for exposure in {"angle": 90}, {"angle": -140, "mirrored": True, "dose": 0.3, "pixel_size": 0.07}:
        shot = sim.expose(layout, seed=5, **exposure)
        for group in score(shot.film, phantom).groups:
            true = shot.group(group.kind, group.name)
            assert np.hypot(group.x - true.x, group.y - true.y) * shot.film.pixel_size < 1.7
    for other in sim.acr_dm(), sim.tormam(), sim.acr_small(3).without():
        with pytest.raises(FilmRejected):
            score(sim.expose(other).film, phantom)
