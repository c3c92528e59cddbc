"""One film's verdict, and the sentence that says why."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from mammetry.records import Record
from mammetry.trends.baseline import Baseline
from mammetry.trends.limits import Bounds, Limits, bounds
from mammetry.trends.measures import ASPECTS, MEASURES, Aspect, measure
from mammetry.trends.observation import Observation

Verdict = Literal["no_baseline", "ok", "warning", "action", "repeat_exposure"]
FLAGGED: tuple[Verdict, ...] = ("action", "repeat_exposure", "warning")
"""The verdicts that someone must look at, most urgent first."""

_MOVED_ONE_IN = 200
_LARGEST_OFFSET = 0.2
"""As a share of the baseline's pixel value. No header gives a detector's offset."""


class Change(Record):
    aspect: Aspect
    measure: str
    percent: float
    """From the baseline; negative for a fall."""


class Judgement(Record):
    verdict: Verdict
    reason: str
    percent: float | None = None
    """The primary measure's change from the baseline."""
    moved: tuple[Change, ...] = ()
    drifting: bool = False
    ewma: float | None = None
    """The smoothed primary measure, up to and including this film."""
    other_beam: bool = False
    """Whether the voltage, target or filter is one that the baseline lacks."""

    @property
    def status(self) -> Verdict | Literal["drifting"]:
        """The verdict as people are shown it, which tells a drift from other warnings."""
        return "drifting" if self.verdict == "warning" and self.drifting else self.verdict

    @property
    def label(self) -> str:
        return verdict_label(self.status)


def verdict_label(verdict: str) -> str:
    return "OK" if verdict == "ok" else verdict.replace("_", " ").capitalize()


class _Finding(NamedTuple):
    verdict: Verdict
    sentence: str
    drifting: bool = False


def judge(
    film: Observation,
    baseline: Baseline | None,
    limits: Limits,
    previous: Judgement | None = None,
    *,
    in_baseline: bool = False,
) -> Judgement:
    """Judge a film. ``previous`` is for the last usable film before it under the same baseline."""
    failed = " ".join(("The film fails its phantom's pass marks.", *film.failures))
    if film.passed is False and not film.faults and not (baseline and film.usable):
        return Judgement(verdict="action", reason=failed)
    if not film.usable:
        missing = f"The {measure(film.primary).phrase} could not be measured. Repeat the exposure."
        return Judgement(verdict="repeat_exposure", reason=" ".join(film.faults) or missing)
    if baseline is None:
        return Judgement(
            verdict="no_baseline", reason="This series has no baseline to judge the film against."
        )

    lines = bounds(baseline.primary, baseline.spread, limits)
    value = film.values[baseline.primary]
    ewma = lines.centre if in_baseline else _smooth(value, previous, lines, limits.ewma_weight)
    findings = [_Finding("action", failed)] if film.passed is False else []
    findings += [_primary(baseline.primary, value, ewma, lines), *_tolerances(film, baseline, limits)]
    findings.sort(key=lambda finding: ("action", "warning", "ok").index(finding.verdict))
    verdict, sentences = findings[0].verdict, [finding.sentence for finding in findings]

    changes, steady = _changes(film, baseline, limits)
    if verdict != "ok":
        sentences += _explanation(changes, steady)
    if other_beam := bool(film.beam and baseline.beams and film.beam not in baseline.beams):
        sentences.append(f"It was taken at {film.beam}, and the baseline at {' or '.join(baseline.beams)}.")
        # Once may be a slip at the console. If the repeat is the same, it is the unit.
        if verdict != "ok" and film.passed is not False and not (previous and previous.other_beam):
            verdict = "repeat_exposure"
            sentences.insert(0, "Repeat the exposure with the baseline's settings.")
    if in_baseline:
        sentences.append("It is one of the baseline's films.")
    return Judgement(
        verdict=verdict,
        reason=" ".join(sentences),
        percent=_percent(value, lines.centre),
        moved=changes,
        drifting=any(finding.drifting for finding in findings),
        ewma=ewma,
        other_beam=other_beam,
    )


def _smooth(value: float, previous: Judgement | None, lines: Bounds, weight: float) -> float:
    """The next EWMA. An outlier counts as lying on the limit, so one bad film does not pass for a drift."""
    last = previous.ewma if previous and previous.ewma else lines.centre
    clipped = min(max(value, lines.action), lines.upper)
    return round(math.pow(last, 1 - weight) * math.pow(clipped, weight), 6)


def _primary(name: str, value: float, ewma: float, lines: Bounds) -> _Finding:
    def size(line: float) -> str:
        return _size(_percent(line, lines.centre))

    # A film that is back near the centre ends a drift at once: the unit has been put right.
    falling = ewma < lines.drift_low and value < math.sqrt(lines.centre * lines.drift_low)
    rising = ewma > lines.drift_high and value > math.sqrt(lines.centre * lines.drift_high)
    stated, drifting = _stated(name, value, lines.centre), falling or rising
    if value < lines.action:
        return _Finding("action", f"{stated}, past the action limit of {size(lines.action)}.", drifting)
    if drifting:
        way, line = ("down", lines.drift_low) if falling else ("up", lines.drift_high)
        drift = f"its moving average is off by {size(ewma)}, and the limit is {size(line)}"
        return _Finding("warning", f"{stated} and has been drifting {way}: {drift}.", True)
    if value < lines.warning:
        return _Finding("warning", f"{stated}, past the warning limit of {size(lines.warning)}.")
    if value > lines.upper:
        return _Finding("warning", f"{stated}, past the upper limit of {size(lines.upper)}: check the dose.")
    return _Finding("ok", f"{stated}, within its limits.")


def _tolerances(film: Observation, baseline: Baseline, limits: Limits) -> list[_Finding]:
    findings = []
    for name, tolerance in limits.tolerances.items():
        if name != baseline.primary and name in film.values and name in baseline.measures:
            value, centre = film.values[name], baseline.measures[name].centre
            if abs(_percent(value, centre)) > tolerance:
                sentence = f"{_stated(name, value, centre)}, past its tolerance of {tolerance:g}%."
                findings.append(_Finding("action", sentence))
    return findings


def _changes(film: Observation, baseline: Baseline, limits: Limits) -> tuple[tuple[Change, ...], list[str]]:
    """The measures that moved more than chance allows, and the aspects that were tested and held still."""
    changes, tested = [], set()
    for name, known in MEASURES.items():
        if known.aspect and name in film.values and (spread := baseline.measures.get(name)):
            tested.add(known.aspect)
            value = film.values[name]
            least, most = _offset_effect(film, baseline) if name == "contrast" else (1.0, 1.0)
            expected = min(max(value / spread.centre, least), most)
            unlikely = abs(spread.deviation(value / expected)) > limits.reach(spread, _MOVED_ONE_IN)
            if unlikely or abs(_percent(value / expected, spread.centre)) > limits.tolerances.get(name, 10):
                changes.append(
                    Change(aspect=known.aspect, measure=name, percent=_percent(value, spread.centre))
                )
    still = tested - {change.aspect for change in changes}
    return tuple(changes), [aspect for aspect in ASPECTS if aspect in still]


def _offset_effect(film: Observation, baseline: Baseline) -> tuple[float, float]:
    """The ratios by which dose alone may scale contrast, which is a share of a pixel value with an offset."""
    if not film.values.get("pixel_value") or "pixel_value" not in baseline.measures:
        return 1.0, 1.0
    exposure = film.values["pixel_value"] / baseline.measures["pixel_value"].centre
    ratio = max((1 - _LARGEST_OFFSET / exposure) / (1 - _LARGEST_OFFSET), 1e-3)
    return min(ratio, 1.0), max(ratio, 1.0)


def _explanation(changes: Sequence[Change], steady: Sequence[str]) -> list[str]:
    first_of_each = {change.aspect: change for change in reversed(changes)}
    moves = [
        f"{aspect} {'rose' if change.percent > 0 else 'fell'} {_size(change.percent)}"
        for aspect in ASPECTS
        if (change := first_of_each.get(aspect))
    ]
    clauses = [_listed(moves)] if moves else []
    clauses += [f"{_listed(steady)} did not clearly move"] if steady else []
    return [f"{'; '.join(clauses).capitalize()}."] if clauses else []


def _stated(name: str, value: float, centre: float) -> str:
    percent = _percent(value, centre)
    if abs(percent) < 0.05:
        return f"{measure(name).label} is at its baseline"
    return f"{measure(name).label} is {_size(percent)} {'above' if percent > 0 else 'below'} its baseline"


def _percent(value: float, centre: float) -> float:
    return round(100 * (value / centre - 1), 6)


def _size(percent: float) -> str:
    return f"{abs(percent):.1f}%"


def _listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"
