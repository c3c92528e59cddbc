import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from mammetry import simulation
from mammetry.calibration import calibrate
from mammetry.calibration.simulated import enrolled, model_readings
from mammetry.grading import load_calibration, write_readings
from mammetry.scoring import score
from mammetry_api.cli import main


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def site():
    layout = simulation.tormam(21)
    phantom, _ = enrolled(layout, np.random.default_rng(0), films=3)
    doses = {"a": 0.25, "b": 0.6, "c": 1.4, "d": 3}
    return phantom, {
        name: simulation.expose(layout, seed=ord(name), dose=dose) for name, dose in doses.items()
    }


def run(arguments):
    return CliRunner().invoke(main, ["calibrate", *arguments.split()])


def test_the_shipped_grades_follow_the_truth_on_a_layout_that_they_never_saw(site):
    phantom, shots = site
    misses = []
    for name, shot in shots.items():
        result = score(shot.film, phantom)
        assert result.calibration == load_calibration().identity
        misses += [
            result.group(r.kind, r.group).grades[r.detail - 1] - r.grade for r in model_readings(name, shot)
        ]
    assert np.mean(np.equal(misses, 0)) > 0.8
    assert abs(np.mean(misses)) < 0.1


def test_a_strict_reader_changes_the_grades_of_later_films(site, tmp_path):
    phantom, shots = site
    phantom.save(tmp_path / "phantom")
    (films := tmp_path / "films").mkdir()
    readings = []
    for name, shot in shots.items():
        (films / f"{name}.dcm").write_bytes(shot.dicom())
        readings += [replace(r, grade=max(r.grade - 1, 0)) for r in model_readings(name, shot)]
    (films / "torn.dcm").write_bytes(shots["a"].dicom()[:5000])
    (films / "readings.csv").write_bytes(write_readings([*readings, replace(readings[0], film="torn")]))

    outcome = run("films/readings.csv films --phantom phantom --out site.json --attach --name strict")
    assert outcome.exit_code == 3, outcome.output
    assert "torn.dcm: rejected" in outcome.stderr
    assert "constant guess" in outcome.stdout
    before, after = score(shots["c"].film, phantom), score(shots["c"].film, "phantom")
    assert after.calibration == load_calibration("site.json").identity
    assert (after.calibration.name, after.calibration.origin) == ("strict", "site-readers")
    assert all(after.totals[kind] < 0.75 * total for kind, total in before.totals.items())
    assert after.quality_index == before.quality_index


def test_saved_results_stand_in_for_films(readings, scores, tmp_path):
    (tmp_path / "readings.csv").write_bytes(write_readings(readings))
    first, *rest = ({"film": film, **each.to_dict()} for film, each in scores.items())
    (tmp_path / "first.json").write_text(json.dumps(first, indent=2))
    (tmp_path / "rest.jsonl").write_text("\n".join(map(json.dumps, rest)))
    outcome = run("readings.csv first.json rest.jsonl --json --out site.json")
    assert outcome.exit_code == 0, outcome.output
    expected = calibrate(readings, scores)
    assert json.loads(outcome.stdout)["kinds"] == expected.to_dict()["kinds"]
    assert load_calibration("site.json") == expected.calibration


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Give a CSV"),
        ("r.csv --simulated", "Give a CSV"),
        ("r.csv a.dcm --attach", "needs --phantom"),
        ("r.csv a.dcm", "need --phantom"),
        ("r.csv b.dcm", "Line 2"),
        ("r.csv missing.json", "not a readable file of results"),
        ("r.csv a.dcm --out r.csv", "overwrite"),
    ],
)
def test_wrong_usage_is_explained(arguments, cause, tmp_path):
    (tmp_path / "r.csv").write_text("film,kind,group,grade\na,particles,A,3")
    outcome = run(arguments)
    assert outcome.exit_code == 2
    assert cause in outcome.stderr
