"""One film's place in the record, and what people add to it: sign-off, notes and grades of their own."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa

from mammetry.errors import InvalidRequest
from mammetry.phantoms.result import Score
from mammetry.records import Record
from mammetry.reports.review import FilmReview, Override
from mammetry.trending import Entry, Setup
from mammetry.trends import FLAGGED, Judgement, Observation
from mammetry_workers import jobs
from mammetry_workers.access.audit import record_in
from mammetry_workers.database import now
from mammetry_workers.errors import Conflict, NotFound
from mammetry_workers.monitoring import ledger, standards
from mammetry_workers.monitoring.tables import film_notes, overrides, point_jobs, points, series, units
from mammetry_workers.service import Service


class Review(FilmReview):
    point: int
    job: str | None
    unit_id: int | None
    series: int | None
    assignable: bool
    """Whether a person may choose its unit: its header names none, and it is not signed off."""
    baseline_jobs: list[str]
    """The baseline's films that are still kept."""


def find_point(connection: sa.Connection, point_id: int) -> sa.Row[Any]:
    point = connection.execute(
        sa.select(points, series.c.setup, series.c.unit_id, units.c.name.label("unit"))
        .select_from(points.outerjoin(series).outerjoin(units))
        .where(points.c.id == point_id)
    ).first()
    if point is None:
        raise NotFound("film_not_found", "There is no such film.")
    return point


def point_of(service: Service, job_id: str) -> int:
    with service.database.read() as connection:
        point_id = connection.scalar(sa.select(point_jobs.c.point_id).where(point_jobs.c.job_id == job_id))
    if point_id is None:
        jobs.get(service, job_id)
        raise Conflict("not_scored", "This job has not scored a phantom.")
    return int(point_id)


def score_of(service: Service, job_id: str) -> Score:
    result = jobs.result(service, job_id)
    if result["status"] != "scored":
        raise Conflict("not_scored", "This job has not scored a phantom.")
    return Score.model_validate({name: value for name, value in result.items() if name != "film"})


def get(service: Service, point_id: int) -> Review:
    with service.database.read() as connection:
        point = find_point(connection, point_id)
        chosen = (
            point.baseline_id and standards.load(connection, point.series_id).baselines[point.baseline_id]
        )
        kept = sa.select(points.c.job_id).where(
            points.c.id.in_(chosen.points if chosen else []), points.c.job_id.is_not(None)
        )
        return Review(
            point=point.id,
            job=point.job_id,
            unit_id=point.unit_id,
            series=point.series_id,
            assignable=point.own_setup is not None and point.signed_by is None,
            unit=point.unit,
            setup=Setup.model_validate_json(point.setup or point.own_setup),
            observation=Observation.model_validate_json(point.observation),
            judgement=Judgement.model_validate_json(point.judgement),
            baseline=chosen.statistics if chosen else None,
            baseline_jobs=list(connection.scalars(kept.order_by(points.c.taken_at))),
            signed_by=point.signed_by,
            signed_at=point.signed_at,
            notes=[Entry(**row) for row in _added(connection, film_notes, Entry, point_id)],
            overrides=[Override(**row) for row in _added(connection, overrides, Override, point_id)],
        )


def _added(
    connection: sa.Connection, table: sa.Table, model: type[Record], point_id: int
) -> sa.MappingResult:
    query = sa.select(*(table.c[name] for name in model.model_fields)).where(table.c.point_id == point_id)
    return connection.execute(query.order_by(table.c.id)).mappings()


def sign_off(service: Service, point_id: int, note: str | None = None, *, by: str) -> None:
    """Accept a film's verdict, which then never changes. The first signature stands."""
    with service.database.write() as tx:
        point = find_point(tx, point_id)
        if point.series_id is None:
            raise Conflict("not_assigned", "Assign this film to a unit before signing it off.")
        _sign(tx, point.series_id, points.c.id == point_id, by)
        if note:
            ledger.add_note(tx, point_id, note, by)
        record_in(tx, by, "film.sign_off", point.job_id or str(point_id))


def sign_off_unflagged(service: Service, series_id: int, until: datetime | None = None, *, by: str) -> int:
    """Sign off a series' films that raised no alarm, and count them. Each alarm is signed by itself."""
    which: sa.ColumnElement[bool] = points.c.verdict.not_in(FLAGGED)
    with service.database.write() as tx:
        signed = _sign(tx, series_id, which & (points.c.taken_at <= until) if until else which, by)
        record_in(tx, by, "series.sign_off", str(series_id), f"{signed} films")
        return signed


def _sign(tx: sa.Connection, series_id: int, which: sa.ColumnElement[bool], by: str) -> int:
    ledger.hold(tx, series_id)
    unsigned = sa.update(points).where(points.c.series_id == series_id, points.c.signed_by.is_(None), which)
    signed = tx.execute(unsigned.values(signed_by=by, signed_at=now())).rowcount
    ledger.summarise(tx, series_id)
    return signed


def add_note(service: Service, point_id: int, text: str, *, by: str) -> None:
    with service.database.write() as tx:
        point = find_point(tx, point_id)
        ledger.add_note(tx, point_id, text, by)
        record_in(tx, by, "film.note", point.job_id or str(point_id))


def allowed_grades(score: Score) -> tuple[float, ...]:
    return (0, 1, 2, 3) if score.phantom_kind == "tormam" else (0, 0.5, 1)


def machine_grade(score: Score, kind: str, group: str, detail: int, instead: float) -> float:
    """The machine's grade of a detail, counted from 1, once ``instead`` is known to be a grade for it."""
    grades = {(each.kind, each.name): each.grades for each in score.groups}.get((kind, group)) or []
    if not 1 <= detail <= len(grades):
        raise InvalidRequest("invalid_grade", "This film has no such measured detail.")
    if instead not in allowed_grades(score):
        choices = ", ".join(f"{grade:g}" for grade in allowed_grades(score))
        raise InvalidRequest("invalid_grade", f"A grade on this phantom is one of {choices}.")
    return grades[detail - 1]


def override(
    service: Service, job_id: str, *, kind: str, group: str, detail: int, grade: float, reason: str, by: str
) -> None:
    """Record a person's grade beside the machine's. The result and the verdict stay as they are."""
    point_id = point_of(service, job_id)
    machine = machine_grade(score_of(service, job_id), kind, group, detail, grade)
    values = {"kind": kind, "group": group, "detail": detail, "machine_grade": machine, "grade": grade}
    with service.database.write() as tx:
        find_point(tx, point_id)
        tx.execute(sa.insert(overrides).values(point_id=point_id, **values, reason=reason, by=by, at=now()))
        record_in(tx, by, "grade.override", job_id, f"{kind} {group} {detail}: {machine:g} to {grade:g}")
