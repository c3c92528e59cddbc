import math
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from benchmarks import verdicts as simulated
from mammetry.errors import InvalidRequest
from mammetry.trends import Limits, Observation, bounds, charts, judge, judge_all, make_baseline, tag_events

START = datetime.fromisoformat("2026-03-02T08:00")
BEAM = "28 kV, tungsten/rhodium"
STEADY = {"quality_index": 40.0, "noise": 1.0, "sharpness": 5.0, "contrast": 3.0, "mas": 80.0}


def film(day=20, fields=None, **ratios):
    values = {name: value * ratios.get(name, 1) for name, value in STEADY.items()}
    return Observation(
        taken_at=START + timedelta(days=day), values=values, **{"beam": BEAM, **(fields or {})}
    )


BASELINE = make_baseline([film(day, quality_index=1.01 ** (-1) ** day) for day in range(10)])


def run(*films):
    return [point.judgement for point in judge_all([("", each) for each in films], BASELINE, (), Limits())]


def test_limits_are_students_prediction_limits():
    lines = bounds("quality_index", BASELINE.spread, Limits())
    deviation = math.log(1.01) * math.sqrt(10 / 9)
    # t with 9 degrees of freedom, from a printed table: 4.781 at 0.0005, and 3.250 at 0.005.
    assert lines.centre == pytest.approx(40)
    assert lines.action == pytest.approx(40 * math.exp(-4.781 * deviation * math.sqrt(1.1)), rel=1e-4)
    assert lines.warning == pytest.approx(40 * math.exp(-3.250 * deviation * math.sqrt(1.1)), rel=1e-4)


@pytest.mark.parametrize("films", [1, 2, 3])
def test_a_very_short_baseline_still_catches_a_large_fall(films):
    baseline = make_baseline([film(day, quality_index=1 + day / 50) for day in range(films)])
    assert judge(film(quality_index=0.83), baseline, Limits()).verdict == "action"
    assert judge(film(quality_index=0.97), baseline, Limits()).verdict == "ok"


def test_identical_baseline_films_do_not_make_a_trifle_an_alarm():
    baseline = make_baseline([film(day) for day in range(10)])
    assert judge(film(quality_index=0.98), baseline, Limits()).verdict == "ok"


def test_the_sentence_says_what_moved_and_what_did_not():
    (judgement,) = run(film(quality_index=0.7**0.5, noise=0.7**-0.5, mas=0.7))
    assert judgement.verdict == "action"
    assert judgement.reason == (
        "Quality index is 16.3% below its baseline, past the action limit of 5.1%. "
        "Tube load is 30.0% below its baseline, past its tolerance of 10%. "
        "Noise rose 19.5% and exposure fell 30.0%; sharpness and contrast did not clearly move."
    )


@pytest.mark.parametrize("aspect", ["noise", "sharpness", "contrast"])
def test_each_aspect_is_named_alone(aspect):
    (judgement,) = run(film(quality_index=0.9, **{aspect: 0.9}))
    assert [change.aspect for change in judgement.moved] == [aspect]


@pytest.mark.parametrize(("contrast", "moved"), [(1.0, ["exposure"]), (0.8, ["contrast", "exposure"])])
@pytest.mark.parametrize("dose", [0.7, 1.5])
def test_a_detectors_offset_does_not_pass_for_a_change_of_contrast(dose, contrast, moved):
    def exposed(dose, contrast):
        pixel_value = 50 + 450 * dose
        values = {
            "quality_index": 40,
            "pixel_value": pixel_value,
            "contrast": 15 * dose * contrast / pixel_value,
        }
        return Observation(taken_at=START, values=values)

    judgement = judge(exposed(dose, contrast), make_baseline([exposed(1, 1)] * 10), Limits())
    assert [change.aspect for change in judgement.moved] == moved


def test_other_measures_explain_but_raise_no_alarm():
    assert run(film(noise=1.08, contrast=0.92))[0].verdict == "ok"


def test_a_better_film_is_a_warning_and_an_overexposure_an_action():
    assert [each.verdict for each in run(film(quality_index=1.2))] == ["warning"]
    assert [each.verdict for each in run(film(quality_index=1.1, mas=1.21))] == ["action"]


def test_a_failed_pass_mark_is_an_action_with_or_without_a_baseline():
    failed = film(fields={"passed": False})
    assert {judge(failed, baseline, Limits()).verdict for baseline in (None, BASELINE)} == {"action"}
    unmeasurable = failed.model_copy(update={"values": {}})
    assert judge(unmeasurable, BASELINE, Limits()).verdict == "action"
    assert judge(film(), None, Limits()).verdict == "no_baseline"


def test_a_faulty_exposure_is_repeated_and_not_charted():
    faulty = film(21, {"faults": ("Two groups lie outside the field.",)}, quality_index=0.5)
    points = judge_all([("a", film(20)), ("b", faulty)], BASELINE, (), Limits())
    assert points[1].judgement.verdict == "repeat_exposure"
    assert charts(points)[0].values == [40.0, None]


def test_another_beam_is_repeated_once_and_then_believed():
    other = {"beam": "32 kV, tungsten/silver"}
    judgements = run(film(20, other, quality_index=0.8), film(21, other, quality_index=0.8))
    assert [each.verdict for each in judgements] == ["repeat_exposure", "action"]


def test_a_small_lasting_shift_is_a_drift_that_a_repair_ends():
    judgements = run(*(film(20 + day, quality_index=0.972) for day in range(6)), film(30))
    assert judgements[0].verdict == "ok"
    assert (judgements[5].verdict, judgements[5].drifting) == ("warning", True)
    assert judgements[6].verdict == "ok"


def test_one_bad_film_leaves_no_trail_of_warnings():
    judgements = run(film(20, quality_index=0.4), film(21, quality_index=0.99), film(22, quality_index=0.99))
    assert [each.verdict for each in judgements] == ["action", "ok", "ok"]


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_worse_film_never_gets_a_milder_verdict(a, b):
    rank = ["action", "warning", "ok"].index
    worse, better = (run(film(quality_index=ratio))[0].verdict for ratio in sorted((a, b)))
    assert rank(worse) <= rank(better)


@pytest.mark.parametrize("films", [[], [film(fields={"passed": False})], [film(quality_index=0)]])
def test_unfit_films_make_no_baseline(films):
    with pytest.raises(InvalidRequest, match="baseline"):
        make_baseline(films)


@pytest.mark.parametrize("wrong", [{"tolerances": {"colour": 5}}, {"action_one_in": 50}, {"ewma_weight": 0}])
def test_senseless_limits_are_refused(wrong):
    with pytest.raises(ValidationError):
        Limits(**wrong)


def test_headers_tell_of_service_events():
    films = [
        ("", film(day, {"software": version})) for day, version in enumerate(["1.0", None, "1.0", "2.1"])
    ]
    (event,) = tag_events(judge_all(films, None, (), Limits()))
    assert (event.at, event.text) == (START + timedelta(days=3), "Software changed to 2.1")


@pytest.mark.parametrize("variation", [0.015, 0.05])
def test_a_stable_unit_seldom_raises_an_alarm(variation):
    action, warning = simulated.false_alarms(variation, units=600, seed=11)
    assert action < 1 / 500
    assert warning < 1 / 50


def test_low_dose_and_drift_are_caught_from_the_pixels_alone():
    assert simulated.low_dose_actions(0.015, 200, mas=False, seed=12) == 1
    assert np.percentile(simulated.weeks_to_flag(0.015, 200, mas=False, seed=13), 99) <= 8
