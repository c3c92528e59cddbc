"""A series' control charts as one picture."""

import io
from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mammetry.reports.paper import INK, QUIET, RULE, VERDICT_COLOURS
from mammetry.trending import SeriesHistory
from mammetry.trends import Chart, charts, measure, verdict_label

_BLUE = "#1f5f8b"
_MARKERS = {"action": "s", "warning": "^", "repeat_exposure": "D"}
_LINES = {
    "centre": (QUIET, "-", "Baseline"),
    "action": (VERDICT_COLOURS["action"], "--", "Action limit"),
    "upper_action": (VERDICT_COLOURS["action"], "--", "Action limit"),
    "warning": (VERDICT_COLOURS["warning"], "-.", "Warning limit"),
    "upper": (VERDICT_COLOURS["warning"], "-.", "Warning limit"),
    "drift_low": (_BLUE, ":", "Drift limit"),
    "drift_high": (_BLUE, ":", "Drift limit"),
}
_SMALL_CHARTS = 6


def control_chart(series: SeriesHistory) -> bytes | None:
    """A PNG of the primary measure above the others, or None if no film is usable.

    Events are numbered from 1, in the order of ``series.events``.
    """
    found = charts(series.points)
    if not found:
        return None
    primary, others = found[0], [chart for chart in found[1:] if len(set(chart.values) - {None}) > 1]
    others = others[:_SMALL_CHARTS]
    rows = -(-len(others) // 2)
    figure = Figure(figsize=(7, 2.9 + 1.25 * rows), dpi=200, layout="constrained")
    grid = figure.add_gridspec(1 + rows, 2, height_ratios=[2.1, *[1] * rows])
    times = _days([point.observation.taken_at for point in series.points])
    main = figure.add_subplot(grid[0, :])
    _draw(main, primary, times, series)
    _mark_verdicts(main, primary, times, series)
    for number, day in enumerate(_days([event.at for event in series.events]), 1):
        if main.get_xlim()[0] <= day <= main.get_xlim()[1]:
            main.text(
                day, 1, str(number), transform=main.get_xaxis_transform(), size=6, ha="center", va="bottom"
            )
    legend = dict(zip(*reversed(main.get_legend_handles_labels()), strict=True))
    figure.legend(
        legend.values(),
        legend,
        loc="outside upper center",
        ncols=8,
        fontsize=6,
        frameon=False,
        columnspacing=1.2,
    )
    for index, chart in enumerate(others):
        _draw(figure.add_subplot(grid[1 + index // 2, index % 2], sharex=main), chart, times, series)
    output = io.BytesIO()
    figure.savefig(output, format="png")
    return output.getvalue()


def _days(moments: list[datetime]) -> NDArray[np.float64]:
    return np.asarray(date2num(moments), np.float64)  # type: ignore[no-untyped-call]


def _draw(axes: Axes, chart: Chart, times: NDArray[np.float64], series: SeriesHistory) -> None:
    values, sparse = np.array(chart.values, float), len(times) <= 200
    known = np.isfinite(values)
    axes.plot(times[known], values[known], "o-" if sparse else "-", color=INK, lw=0.5, ms=2, label="Film")
    if chart.ewma and any(chart.ewma):
        smoothed = np.array(chart.ewma, float)
        axes.plot(
            times[known], smoothed[known], color=_BLUE, lw=1.4 if sparse else 0.7, label="Moving average"
        )
    for stretch in chart.stretches:
        span = times[stretch.first], times[min(stretch.last + 1, len(times) - 1)]
        for name, level in stretch.lines.items():
            colour, dashes, label = _LINES[name]
            axes.plot(span, (level, level), dashes, color=colour, lw=0.8, label=label)
    for day in _days([event.at for event in series.events]):
        axes.axvline(day, color=QUIET, lw=0.5, alpha=0.6)
    low, high = axes.get_ylim()  # at least 5% each way, so that a steady measure looks steady
    axes.set_ylim(min(low, 0.95 * (low + high) / 2), max(high, 1.05 * (low + high) / 2))
    margin = max(0.02 * (times[-1] - times[0]), 0.05)
    axes.set_xlim(times[0] - margin, times[-1] + margin)
    locator = AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.xaxis.get_offset_text().set_fontsize(6)
    axes.set_title(
        measure(chart.name).heading, loc="left", fontsize=7.5, color=INK, pad=8 if chart.ewma else 3
    )
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.tick_params(labelsize=6, color=RULE, labelcolor=QUIET)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)


def _mark_verdicts(axes: Axes, chart: Chart, times: NDArray[np.float64], series: SeriesHistory) -> None:
    values = np.array(chart.values, float)
    verdicts = np.array([point.judgement.verdict for point in series.points])
    for verdict, marker in _MARKERS.items():
        if (these := (verdicts == verdict) & np.isfinite(values)).any():
            colour = VERDICT_COLOURS[verdict]
            axes.plot(times[these], values[these], marker, color=colour, ms=4.5, label=verdict_label(verdict))
