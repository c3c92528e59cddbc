from dataclasses import replace

import numpy as np
import pytest

from mammetry import InvalidRequest
from mammetry.calibration import calibrate
from mammetry.grading import Reading, load_calibration, write_readings


@pytest.fixture(scope="module")
def disks(readings):
    return [reading for reading in readings if reading.kind == "disk"]


def test_it_learns_the_readers_steps_and_picks_the_features_that_explain_them(readings, scores):
    report = calibrate(write_readings(readings), scores, name="North")
    assert (report.calibration.identity.origin, report.calibration.name, report.notes) == (
        "site-readers",
        "North",
        [],
    )
    for kind, learned in report.kinds.items():
        assert report.calibration.kinds[kind].best.steps == pytest.approx((7, 14, 28), rel=0.1)
        assert learned.best.agreement.exact > 0.88 > 0.6 > learned.constant_guess.exact
        assert (learned.films, learned.same_reader, learned.between_readers) == (12, None, None)
    assert [learned.details for learned in report.kinds.values()] == [72, 288, 216]
    assert len(report.kinds["particles"].trials) == 3


def test_a_film_never_helps_to_grade_itself(scores):
    # Each film's disks are alike, and its grade is arbitrary: only a leak could predict it.
    twins, readings = {}, []
    for number, (film, score) in enumerate(scores.items()):
        detail = score.groups[-1].details[0].model_copy(update={"visibility": 10.0 + number})
        groups = [group.model_copy(update={"details": [detail] * 3}) for group in score.groups]
        twins[film] = score.model_copy(update={"groups": groups})
        readings += [Reading(film, "disk", name, 1, 3 * (number % 2)) for name in "ABCDEF"]
    learned = calibrate(readings, twins).kinds["disk"]
    assert learned.best.agreement.exact <= 0.5
    assert learned.constant_guess.exact == 0


def test_kinds_that_nobody_graded_stay_as_shipped_and_it_says_so(disks, scores):
    report = calibrate(disks, scores)
    assert report.calibration.identity.origin == "mixed"
    assert report.calibration.kinds["filament"] == load_calibration().kinds["filament"]
    assert sum("shipped" in note for note in report.notes) == 2


def test_agreement_between_readings(disks, scores):
    first = [replace(each, reader="a", reading="1") for each in disks]
    again = [replace(each, reading="2") for each in first]
    other = [replace(each, reader="b", grade=max(each.grade - 1, 0)) for each in disks]
    report = calibrate(first + again + other, scores)
    learned = report.kinds["disk"]
    assert (learned.same_reader.count, learned.same_reader.exact) == (216, 1)
    assert learned.between_readers.count == 432
    assert learned.between_readers.exact == pytest.approx(np.mean([each.grade == 0 for each in disks]))
    assert report.calibration == calibrate(disks, scores).calibration  # the middle grade is learned


@pytest.mark.parametrize("spell", ["f{}", "F{}.DCM", "C:\\qc\\films\\f{}.dcm", "films/f{}"])
def test_the_spelling_of_names_and_the_order_of_rows_change_nothing(disks, scores, spell):
    renamed = [replace(each, film=spell.format(each.film[7:-4])) for each in reversed(disks)]
    as_json = {film: {"film": film, **score.to_dict()} for film, score in scores.items()}
    assert calibrate(renamed, as_json) == calibrate(disks, scores)


def test_grades_with_no_measurement_are_counted_and_left_out(disks, scores):
    score = scores["films/f1.dcm"]
    hidden = score.groups[-1].model_copy(update={"grades": None, "visibility": None})
    results = scores | {
        "films/f0.dcm": {"status": "rejected"},
        "films/f1.dcm": score.model_copy(update={"groups": [*score.groups[:-1], hidden]}),
    }
    report = calibrate(disks, results)
    assert report.kinds["disk"].details == 216 - 18 - 3
    assert [note.split()[0] for note in report.notes[:2]] == ["18", "3"]


def test_a_grade_that_was_never_given_is_pointed_out(disks, scores):
    report = calibrate([replace(each, grade=min(each.grade, 2)) for each in disks], scores)
    assert any("too few were graded 3" in note for note in report.notes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("f99,disk,A,1,1", "Line 2.*not among"),
        ("other/f1,disk,A,1,1", "not among"),
        ("twin,disk,A,1,1", "several films"),
        ("f1,disk,G,1,1", "no disk group G"),
        ("f1,disk,A,4,1", "takes 3"),
        ("f1,disk,A,1,1", "Grade whole films"),
        ("old,disk,A,1,1", "another version"),
        ("match,disk,A,1,1", "not a phantom's score"),
    ],
)
def test_readings_that_cannot_be_used_are_refused(scores, line, cause):
    score = scores["films/f1.dcm"]
    old = score.model_copy(update={"algorithm_version": "0"})
    results = scores | {"a/twin.dcm": score, "b/twin.dcm": score, "old": old, "match": {"status": "matched"}}
    with pytest.raises(InvalidRequest, match=cause):
        calibrate(f"film,kind,group,detail,grade\n{line}".encode(), results)


def test_one_grade_throughout_teaches_nothing(disks, scores):
    with pytest.raises(InvalidRequest, match="same grade"):
        calibrate([replace(each, grade=3) for each in disks], scores)
