"""Readers' own grades of TOR(MAM) films, given without sight of the machine's, for ``mammetry calibrate``."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Sequence

import sqlalchemy as sa
from pydantic import Field

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry.trending import Setup
from mammetry_workers import jobs
from mammetry_workers.access.audit import record_in
from mammetry_workers.database import now
from mammetry_workers.monitoring import review
from mammetry_workers.monitoring.tables import points, readings, series
from mammetry_workers.service import Service


class Grade(Record):
    kind: str = Field(max_length=32)
    group: str = Field(max_length=32)
    detail: int = Field(1, ge=1, le=1000, description="Counted from 1 within the group.")
    grade: float


def add(service: Service, job_id: str, grades: Sequence[Grade], *, by: str) -> None:
    """Store one reading of a film. A reader's second reading is kept beside the first."""
    score = review.score_of(service, job_id)
    if score.phantom_kind != "tormam":
        raise InvalidRequest("invalid_grade", "Only TOR(MAM) grades are calibrated to readers.")
    if len({(each.kind, each.group, each.detail) for each in grades}) != len(grades) or not grades:
        raise InvalidRequest("invalid_grade", "A reading grades at least one detail, and none twice.")
    for each in grades:
        review.machine_grade(score, each.kind, each.group, each.detail, each.grade)
    with service.database.write() as tx:
        stored = [each.to_dict() for each in grades]
        tx.execute(sa.insert(readings).values(job_id=job_id, grades=stored, by=by, at=now()))
        record_in(tx, by, "reading.add", job_id)


def read_by(service: Service, reader: str) -> Counter[str]:
    """How often a reader has read each job."""
    with service.database.read() as connection:
        return Counter(connection.scalars(sa.select(readings.c.job_id).where(readings.c.by == reader)))


def export(service: Service) -> bytes:
    """A ZIP of readings.csv and the results of its films: all that ``mammetry calibrate`` needs."""
    from mammetry.grading import Reading, write_readings

    with service.database.read() as connection:
        rows = connection.execute(sa.select(readings).order_by(readings.c.id)).all()
    turns: Counter[tuple[str, str]] = Counter()
    lines = []
    for row in rows:
        turns[row.job_id, row.by] += 1
        reading = str(turns[row.job_id, row.by])
        lines += [
            Reading(row.job_id, g.kind, g.group, g.detail, int(g.grade), reader=row.by, reading=reading)
            for g in map(Grade.model_validate, row.grades)
        ]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr("readings.csv", write_readings(lines))
        for job_id in {row.job_id for row in rows}:
            files.writestr(
                f"results/{job_id}.json", json.dumps(jobs.result(service, job_id) | {"film": job_id})
            )
    return archive.getvalue()


def gradable(service: Service, limit: int = 200) -> list[tuple[str, str]]:
    """The job and phantom of the latest TOR(MAM) films, in an order that says nothing of time or unit."""
    setup = sa.func.coalesce(series.c.setup, points.c.own_setup)
    query = (
        sa.select(points.c.job_id, setup)
        .select_from(points.outerjoin(series))
        .where(points.c.job_id.is_not(None), setup.contains('"phantom_kind":"tormam"', autoescape=True))
    )
    with service.database.read() as connection:
        rows = connection.execute(query.order_by(points.c.id.desc()).limit(limit))
        return sorted((job_id, Setup.model_validate_json(text).phantom) for job_id, text in rows)
