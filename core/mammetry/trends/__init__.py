"""Judging a film against its unit's own history: baselines, limits, control charts and verdicts."""

from mammetry.trends.baseline import Baseline, Spread, make_baseline
from mammetry.trends.history import Chart, Event, Point, chart_lines, charts, judge_all, tag_events
from mammetry.trends.limits import Bounds, Limits, bounds
from mammetry.trends.measures import MEASURES, Measure, measure
from mammetry.trends.observation import Observation, WallClock
from mammetry.trends.verdicts import FLAGGED, Change, Judgement, Verdict, judge, verdict_label

__all__ = [
    "FLAGGED",
    "MEASURES",
    "Baseline",
    "Bounds",
    "Change",
    "Chart",
    "Event",
    "Judgement",
    "Limits",
    "Measure",
    "Observation",
    "Point",
    "Spread",
    "Verdict",
    "WallClock",
    "bounds",
    "chart_lines",
    "charts",
    "judge",
    "judge_all",
    "make_baseline",
    "measure",
    "tag_events",
    "verdict_label",
]
