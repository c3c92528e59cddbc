"""Where every unit stands this morning, most urgent first."""

from datetime import datetime, timedelta
from typing import Any, Literal, get_args

import sqlalchemy as sa
from pydantic import Field

from mammetry.records import Record
from mammetry.trending import Setup
from mammetry.trends import Judgement, Limits, WallClock
from mammetry_workers.errors import NotFound
from mammetry_workers.monitoring.clock import local
from mammetry_workers.monitoring.tables import limits, points, series, units
from mammetry_workers.monitoring.units import Unit
from mammetry_workers.service import Service

Status = Literal[
    "action", "repeat_exposure", "drifting", "warning", "overdue", "unsigned", "no_baseline", "ok", "closed"
]
"""Most urgent first. ``unsigned`` is for an earlier alarm that nobody has signed off. ``closed`` is for a
retired unit, and for a series that another has replaced."""
STATUSES: tuple[Status, ...] = get_args(Status)
NEEDS_ATTENTION = STATUSES[: STATUSES.index("no_baseline")]


class Film(Record):
    """One exposure of a series."""

    point: int
    job: str | None = Field(description="None once retention has removed the film.")
    taken_at: WallClock = Field(description="On the unit's own clock.")
    value: float | None = Field(description="The quality index, or the SNR of a flat field.")
    judgement: Judgement
    signed_by: str | None


class Series(Setup):
    id: int
    unit: Unit
    status: Status
    has_baseline: bool
    films: int
    unsigned: int
    unsigned_flagged: int = Field(description="Unsigned films with a warning, action or repeat.")
    overdue_since: WallClock | None
    latest: Film | None
    recent: list[float] = Field(description="The last values, oldest first.")


FILM_COLUMNS = (
    points.c.id.label("point"),
    points.c.job_id,
    points.c.taken_at,
    points.c.value,
    points.c.judgement,
    points.c.signed_by,
)

_SUMMARIES = (
    sa.select(series, units.c.name, units.c.description, units.c.retired, limits.c.limits, *FILM_COLUMNS)
    .join_from(series, units)
    .join(limits, limits.c.id == series.c.limits_id)
    .outerjoin(points, points.c.id == series.c.latest_id)
)


def film_of(row: sa.Row[*tuple[Any, ...]]) -> Film:
    return Film(
        point=row.point,
        job=row.job_id,
        taken_at=row.taken_at,
        value=row.value,
        judgement=Judgement.model_validate_json(row.judgement),
        signed_by=row.signed_by,
    )


def all_series(service: Service, unit_id: int | None = None, *, at: datetime | None = None) -> list[Series]:
    """Every series, or a unit's, most urgent first. ``at`` is the time that tests are overdue by."""
    with service.database.read() as connection:
        query = _SUMMARIES if unit_id is None else _SUMMARIES.where(series.c.unit_id == unit_id)
        rows = connection.execute(query).all()
    rows = sorted(rows, key=lambda row: (row.taken_at or datetime.min, row.id))  # noqa: DTZ901
    setups = [Setup.model_validate_json(row.setup) for row in rows]
    # A new detector, enrolment, calibration or algorithm starts a series that takes over the same test.
    tests = [(row.unit_id, s.phantom, s.protocol, s.intent) for row, s in zip(rows, setups, strict=True)]
    current = {test: row.id for test, row in zip(tests, rows, strict=True) if row.films}
    found = [
        _series(row, setup, current.get(test) == row.id and not row.retired, at or local())
        for row, setup, test in zip(rows, setups, tests, strict=True)
    ]
    return sorted(found, key=lambda s: (STATUSES.index(s.status), not s.unsigned, s.unit.order, s.id))


def one_series(service: Service, series_id: int) -> Series:
    with service.database.read() as connection:
        unit_id = connection.scalar(sa.select(series.c.unit_id).where(series.c.id == series_id))
    if unit_id is None:
        raise NotFound("series_not_found", "There is no such series.")
    return next(each for each in all_series(service, unit_id) if each.id == series_id)


def _series(row: sa.Row[Any], setup: Setup, in_use: bool, at: datetime) -> Series:
    latest = film_of(row) if row.point else None
    days, overdue_since = Limits.model_validate_json(row.limits).overdue_after_days, None
    if in_use and days and row.last_usable_at and (at - row.last_usable_at).days >= days:
        overdue_since = row.last_usable_at + timedelta(days=days)
    return Series(
        **setup.model_dump(),
        id=row.id,
        unit=Unit(id=row.unit_id, name=row.name, description=row.description, retired=row.retired),
        status=_status(row, latest.judgement if latest and in_use else None, overdue_since is not None),
        has_baseline=row.baseline_id is not None,
        films=row.films,
        unsigned=row.unsigned,
        unsigned_flagged=row.unsigned_flagged,
        overdue_since=overdue_since,
        latest=latest,
        recent=row.recent or [],
    )


def _status(row: sa.Row[Any], latest: Judgement | None, overdue: bool) -> Status:
    candidates: list[Status] = ["closed" if latest is None else latest.status]
    if overdue:
        candidates.append("overdue")
    if row.unsigned_flagged and not row.retired:
        candidates.append("unsigned")
    return min(candidates, key=STATUSES.index)


def waiting_films(service: Service, limit: int = 200) -> list[Film]:
    """The films that name no unit, newest first."""
    query = sa.select(*FILM_COLUMNS).where(points.c.series_id.is_(None)).order_by(points.c.taken_at.desc())
    with service.database.read() as connection:
        return [film_of(row) for row in connection.execute(query.limit(limit))]
