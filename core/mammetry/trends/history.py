"""A series as a whole: its verdicts in order, and the data of its charts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mammetry.records import Record
from mammetry.trends.baseline import Baseline
from mammetry.trends.limits import Limits, bounds
from mammetry.trends.measures import MEASURES
from mammetry.trends.observation import Observation, WallClock
from mammetry.trends.verdicts import Judgement, judge


@dataclass(frozen=True, slots=True)
class Point:
    """A film of a series, with the baseline and limits that it was judged by."""

    film: str | None
    observation: Observation
    judgement: Judgement
    baseline: Baseline | None
    limits: Limits
    signed_by: str | None = None


class Event(Record):
    """Something done to a unit, marked on its charts."""

    at: WallClock
    text: str


class Stretch(Record):
    """The points ``first`` to ``last``, which share their lines."""

    first: int
    last: int
    lines: dict[str, float]
    """The fields of ``Bounds``, or ``centre`` and perhaps ``action`` and ``upper_action``."""


class Chart(Record):
    name: str
    label: str
    unit: str
    values: list[float | None]
    """One for each point of the series. An unusable film has none."""
    ewma: list[float | None] | None
    """For the primary measure only."""
    stretches: list[Stretch]


def judge_all(
    films: Sequence[tuple[str, Observation]],
    baseline: Baseline | None,
    members: Collection[str],
    limits: Limits,
) -> list[Point]:
    """Judge named films in the order that they were taken. ``members`` names the baseline's own."""
    points, previous = [], None
    for name, film in sorted(films, key=lambda named: named[1].taken_at):
        judgement = judge(film, baseline, limits, previous, in_baseline=name in members)
        previous = judgement if film.usable else previous
        points.append(Point(name, film, judgement, baseline, limits))
    return points


def charts(points: Sequence[Point]) -> list[Chart]:
    """A chart of each measure that the series has, the primary one first."""
    if not points:
        return []
    primary = points[-1].observation.primary
    rows = [point.observation.values if point.observation.usable else {} for point in points]
    present = set().union(*rows)
    runs = _runs(points)
    return [
        Chart(
            name=name,
            label=MEASURES[name].label,
            unit=MEASURES[name].unit,
            values=[row.get(name) for row in rows],
            ewma=[point.judgement.ewma for point in points] if name == primary else None,
            stretches=[
                Stretch(first=first, last=last, lines=lines)
                for first, last in runs
                if (lines := chart_lines(name, points[first].baseline, points[first].limits))
            ],
        )
        for name in sorted(MEASURES, key=lambda name: name != primary)
        if name in present
    ]


def chart_lines(name: str, baseline: Baseline | None, limits: Limits) -> dict[str, float]:
    if baseline is None or name not in baseline.measures:
        return {}
    spread = baseline.measures[name]
    if name == baseline.primary:
        return bounds(name, spread, limits).model_dump()
    lines = {"centre": spread.centre}
    if tolerance := limits.tolerances.get(name):
        lines["action"] = spread.centre * (1 - tolerance / 100)
        lines["upper_action"] = spread.centre * (1 + tolerance / 100)
    return lines


def _runs(points: Sequence[Point]) -> list[tuple[int, int]]:
    starts = [
        index
        for index, point in enumerate(points)
        if index == 0
        or (point.baseline, point.limits) != (points[index - 1].baseline, points[index - 1].limits)
    ]
    return [(start, end - 1) for start, end in zip(starts, [*starts[1:], len(points)], strict=True)]


def tag_events(points: Sequence[Point]) -> list[Event]:
    """The software updates and detector calibrations that the films' own headers tell of."""
    events = []
    software = calibrated = None
    for film in (point.observation for point in points):
        if software and film.software and film.software != software:
            events.append(Event(at=film.taken_at, text=f"Software changed to {film.software}"))
        if calibrated and film.detector_calibrated and film.detector_calibrated != calibrated:
            events.append(Event(at=film.taken_at, text="Detector calibrated"))
        software, calibrated = film.software or software, film.detector_calibrated or calibrated
    return events
