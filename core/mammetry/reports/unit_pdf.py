"""The report on one unit over a period."""

from collections import Counter

from reportlab.platypus import Flowable, PageBreak

from mammetry.reports import paper
from mammetry.reports.control_chart import control_chart
from mammetry.reports.wording import ABSENT, change, figure, moment
from mammetry.trending import SeriesHistory, UnitHistory
from mammetry.trends import FLAGGED, measure

_METHOD = (
    "Each film is compared with its series' baseline. The limits are prediction limits from the baseline's "
    "own scatter, widened to allow for its length, and no wider than the stated tolerance. The moving "
    "average is an EWMA, which shows slow drift. A film keeps the limits that it was judged by."
)


def unit_pdf(unit: UnitHistory) -> bytes:
    subtitle = ". ".join(filter(None, ("Quality-control record", unit.description, unit.period)))
    story: list[Flowable] = [paper.text(unit.name, "title"), paper.text(f"{subtitle}.", "quiet")]
    if unit.series:
        header = ("Test", "Films", "OK", "Warning", "Action", "Repeat", "Unjudged", "Unsigned")
        story += [paper.table(header, [_tally(series) for series in unit.series], (3, *[1] * 5, 1.15, 1.1))]
        story += [paper.text(_METHOD, "quiet")]
    else:
        story += [paper.text("There are no films in this period.")]
    if unit.log:
        story += paper.section("Service and notes", paper.log_table(unit.log))
    for index, series in enumerate(unit.series):
        story += [*[PageBreak()] * (index > 0), *_series(series)]
    return paper.document(f"{unit.name}: quality-control record. {unit.period}", story)


def _tally(series: SeriesHistory) -> list[str]:
    counts = Counter(point.judgement.verdict for point in series.points)
    verdicts = (
        counts["ok"],
        counts["warning"],
        counts["action"],
        counts["repeat_exposure"],
        counts["no_baseline"],
    )
    unsigned = sum(point.signed_by is None for point in series.points)
    return [series.setup.title, *map(str, (len(series.points), *verdicts, unsigned))]


def _series(series: SeriesHistory) -> list[Flowable]:
    latest = series.points[-1]
    story = paper.section(series.setup.title, room_mm=100)
    facts = [f"Series of {series.setup.provenance}."]
    facts += [latest.baseline.summary, latest.limits.summary] if latest.baseline else ["No baseline."]
    story += [paper.text(" ".join(facts), "quiet")]
    if chart := control_chart(series):
        story += [paper.picture(chart, 165)]
    if series.events:
        rows = [(str(number), moment(e.at), e.text) for number, e in enumerate(series.events, 1)]
        story += paper.section("Events on the charts", paper.table(None, rows, (0.4, 1.7, 7.5)))
    if flagged := [point for point in series.points if point.judgement.verdict in FLAGGED]:
        alarms = [
            (
                moment(point.observation.taken_at),
                point.judgement.label,
                point.judgement.reason,
                point.signed_by or "unsigned",
            )
            for point in flagged
        ]
        header = ("Taken", "Verdict", "Why", "Signed off")
        story += paper.section("Alarms", paper.table(header, alarms, (1.7, 1, 5.6, 1.3)))
    if series.log:
        story += paper.section("Baselines, limits and corrective action", paper.log_table(series.log))
    return [*story, *paper.section("All films", _films(series))]


def _films(series: SeriesHistory) -> Flowable:
    primary = series.points[-1].observation.primary
    rows = [
        (
            moment(point.observation.taken_at),
            figure(point.observation.values.get(primary)),
            change(point.judgement.percent),
            figure(point.observation.values.get("kvp")),
            figure(point.observation.values.get("mas")),
            point.judgement.label,
            point.signed_by or ABSENT,
        )
        for point in series.points
    ]
    header = ("Taken", measure(primary).heading, "Change", "kV", "mAs", "Verdict", "Signed off")
    return paper.table(header, rows, (1.8, 1.4, 1, 0.7, 0.9, 1.7, 2))
