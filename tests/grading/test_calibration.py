import json
import subprocess
import sys
from pathlib import Path

import pytest

from mammetry import InvalidRequest
from mammetry.grading import load_calibration

SAMPLE = Path(__file__).parents[1] / "formats" / "calibration-1.json"


def particles(visibility, excess, mgld):
    return {"visibility": visibility, "delta_plus_excess": excess, "mgld_normalised": mgld}


def altered(change):
    stored = json.loads(SAMPLE.read_bytes())
    change(stored)
    return json.dumps(stored).encode()


def test_a_stored_calibration_keeps_its_identity_and_grades():
    calibration = load_calibration(SAMPLE)
    assert calibration.identity.to_dict() == {"id": "6344071aed63236e", "name": "sample", "origin": "mixed"}
    assert load_calibration(calibration.to_json()) == calibration
    assert calibration.grade("filament", [{"visibility": v} for v in (4, 6, 12, 25)]) == [0, 1, 2, 3]
    rows = [particles(20, 5, 2), particles(3, 210, 33)]
    assert calibration.grade("particles", rows) == [3, 1]
    assert calibration.grade("particles", rows, "paper") == [0, 3]


def test_the_id_follows_the_grading_and_not_the_name():
    original = load_calibration(SAMPLE).identity.id
    assert load_calibration(altered(lambda c: c.update(name="other"))).identity.id == original
    assert (
        load_calibration(altered(lambda c: c["kinds"]["disk"]["best"].update(steps=[21]))).identity.id
        != original
    )


def test_noise_earns_nothing_even_if_the_readers_never_gave_a_zero():
    calibration = load_calibration(SAMPLE)
    assert calibration.kinds["disk"].best.grades == (2, 3)
    assert calibration.grade("disk", [{"visibility": v} for v in (-1, 2.5, 30)]) == [0, 0, 3]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"\x80\x04pickle", "not one that"),
        (Path("no-such-file.json"), "cannot be opened"),
        (lambda c: c.update(format=2), "later release"),
        (lambda c: c["kinds"].pop("disk"), "the kinds must be"),
        (lambda c: c["kinds"]["filament"]["best"].update(steps=[9, 5, 20]), "steps must rise"),
        (lambda c: c["kinds"]["filament"]["best"].update(features=["colour"]), "not measured"),
        (lambda c: c["kinds"]["particles"]["paper"]["samples"].pop(), "a grade for each"),
    ],
)
def test_a_broken_calibration_is_refused(source, cause):
    with pytest.raises(InvalidRequest, match=cause):
        load_calibration(altered(source) if callable(source) else source)


def test_the_shipped_grading_says_where_it_came_from_and_imports_no_scikit_learn():
    script = """
import sys
from mammetry.grading import load_calibration
shipped = load_calibration()
print([shipped.grade(kind, [{"visibility": 0}, {"visibility": 50}]) for kind in shipped.kinds])
print(shipped.identity.origin, "sklearn" in sys.modules)
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.splitlines() == ["[[0, 3], [0, 3], [0, 3]]", "model-labelled False"]
