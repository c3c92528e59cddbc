"""Reading a series or a unit back over a period, for charts and reports."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

import sqlalchemy as sa

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry.reports.review import Override
from mammetry.trending import Entry, SeriesHistory, UnitHistory
from mammetry.trends import (
    FLAGGED,
    Chart,
    Event,
    Judgement,
    Observation,
    Point,
    Verdict,
    WallClock,
    charts,
    tag_events,
)
from mammetry_workers.monitoring import standards, standing, units
from mammetry_workers.monitoring.ledger import NEWEST_FIRST
from mammetry_workers.monitoring.tables import film_notes, overrides, points
from mammetry_workers.service import Service


@dataclass(frozen=True)
class Period:
    """Whole days, both included. An end that is None is open."""

    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise InvalidRequest("invalid_period", "The period ends before it begins.")

    @property
    def ends(self) -> tuple[datetime, datetime]:
        return datetime.combine(self.since or date.min, time.min), datetime.combine(
            self.until or date.max, time.max
        )

    def __contains__(self, moment: datetime) -> bool:
        return (self.since or date.min) <= moment.date() <= (self.until or date.max)

    def __str__(self) -> str:
        ends = [f"{word} {day}" for word, day in (("from", self.since), ("to", self.until)) if day]
        return " ".join(["Films", *ends]) if ends else "All films"


class Charts(Record):
    """A series in columns, oldest film first."""

    points: list[int]
    jobs: list[str | None]
    taken_at: list[WallClock]
    verdicts: list[Verdict]
    drifting: list[bool]
    charts: list[Chart]
    events: list[Event]


def series_charts(service: Service, series: standing.Series, period: Period) -> Charts:
    with service.database.read() as connection:
        found, _ = _points(connection, series.id, period)
    judged = list(found.values())
    events = _events(units.notes(service, series.unit.id), judged, period)
    return Charts(
        points=list(found),
        jobs=[point.film for point in judged],
        taken_at=[point.observation.taken_at for point in judged],
        verdicts=[point.judgement.verdict for point in judged],
        drifting=[point.judgement.drifting for point in judged],
        charts=charts(judged),
        events=events,
    )


def films(
    service: Service,
    series_id: int,
    period: Period,
    *,
    limit: int,
    offset: int = 0,
    flagged_only: bool = False,
) -> list[standing.Film]:
    """Newest first. ``flagged_only`` keeps the alarms that wait for sign-off."""
    query = sa.select(*standing.FILM_COLUMNS).where(_within(series_id, period))
    if flagged_only:
        query = query.where(points.c.signed_by.is_(None), points.c.verdict.in_(FLAGGED))
    with service.database.read() as connection:
        rows = connection.execute(query.order_by(*NEWEST_FIRST).limit(limit).offset(offset))
        return [standing.film_of(row) for row in rows]


def unit_history(service: Service, unit_id: int, period: Period) -> UnitHistory:
    unit, every_series = units.get(service, unit_id), standing.all_series(service, unit_id)
    notes, histories = units.notes(service, unit_id), []
    with service.database.read() as connection:
        for series in every_series:
            found, held_to = _points(connection, series.id, period)
            if judged := list(found.values()):
                log = [*held_to.log(), *_film_log(connection, series.id, period)]
                log.sort(key=lambda entry: entry.at)
                histories.append(SeriesHistory(series, judged, _events(notes, judged, period), log))
    log = [
        Entry(
            at=note.at,
            by=note.by,
            text=f"Service on {note.event_at:%Y-%m-%d}: {note.text}" if note.event_at else note.text,
        )
        for note in reversed(notes)
        if (note.event_at or note.at) in period
    ]
    return UnitHistory(unit.name, unit.description, histories, str(period), log)


def neighbours(
    service: Service, series_id: int, point_id: int, taken_at: datetime
) -> tuple[int | None, int | None]:
    """The points just before and after one."""
    place, here = sa.tuple_(points.c.taken_at, points.c.id), (taken_at, point_id)
    one = sa.select(points.c.id).where(points.c.series_id == series_id).limit(1)
    with service.database.read() as connection:
        return (
            connection.scalar(one.where(place < here).order_by(*NEWEST_FIRST)),
            connection.scalar(one.where(place > here).order_by(points.c.taken_at, points.c.id)),
        )


def _within(series_id: int, period: Period) -> sa.ColumnElement[bool]:
    return (points.c.series_id == series_id) & points.c.taken_at.between(*period.ends)


def _points(
    connection: sa.Connection, series_id: int, period: Period
) -> tuple[dict[int, Point], standards.Standards]:
    columns = ("id", "job_id", "observation", "judgement", "baseline_id", "limits_id", "signed_by")
    query = sa.select(*(points.c[name] for name in columns)).where(_within(series_id, period))
    rows = connection.execute(query.order_by(points.c.taken_at, points.c.id)).all()
    held_to = standards.load(connection, series_id)  # after the points, so that it has all that they name
    return {
        point_id: Point(
            job_id,
            Observation.model_validate_json(observation),
            Judgement.model_validate_json(judgement),
            held_to.statistics(baseline_id),
            held_to.limits[limits_id].limits,
            signed_by,
        )
        for point_id, job_id, observation, judgement, baseline_id, limits_id, signed_by in rows
    }, held_to


def _events(notes: list[units.UnitNote], judged: list[Point], period: Period) -> list[Event]:
    logged = [
        Event(at=note.event_at, text=note.text) for note in notes if note.event_at and note.event_at in period
    ]
    return sorted(logged + tag_events(judged), key=lambda event: event.at)


def _film_log(connection: sa.Connection, series_id: int, period: Period) -> list[Entry]:
    def added(table: sa.Table) -> sa.CursorResult[Any]:
        return connection.execute(
            sa.select(table, points.c.taken_at).join(points).where(_within(series_id, period))
        )

    texts = [(row, row.text) for row in added(film_notes)]
    texts += [(row, Override.model_validate(row, from_attributes=True).text) for row in added(overrides)]
    return [
        Entry(at=row.at, by=row.by, text=f"Film of {row.taken_at:%Y-%m-%d %H:%M}: {text}")
        for row, text in texts
    ]
