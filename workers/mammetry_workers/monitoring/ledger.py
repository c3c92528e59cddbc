"""Putting points into series, judging them in the order taken, and keeping each series' summary true.

Everything here runs inside the caller's transaction, under the series' lock.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from mammetry.trending import Setup
from mammetry.trends import FLAGGED, Judgement, Limits, Observation, judge
from mammetry_workers import jobs
from mammetry_workers.database import lock, now
from mammetry_workers.errors import NotFound
from mammetry_workers.monitoring import standards
from mammetry_workers.monitoring.tables import film_notes, point_jobs, points, series
from mammetry_workers.monitoring.units import digest

SYSTEM = "Mammetry"
RECENT_FILMS = 30
_REACH = 300
"""How many later films a late one can affect. The EWMA has forgotten it long before."""

NEWEST_FIRST = (points.c.taken_at.desc(), points.c.id.desc())


def hold(tx: sa.Connection, series_id: int) -> None:
    lock(tx, f"series {series_id}")
    if tx.scalar(sa.select(series.c.id).where(series.c.id == series_id)) is None:
        raise NotFound("series_not_found", "There is no such series.")


def open_series(tx: sa.Connection, unit_id: int, setup: Setup) -> int:
    """The id of a unit's series with this set-up, which is begun if it is new."""
    key = digest(unit_id, setup.key)
    lock(tx, f"series key {key}")
    series_id: int | None = tx.scalar(sa.select(series.c.id).where(series.c.key == key))
    if series_id is None:
        insert = sa.insert(series).values(unit_id=unit_id, key=key, setup=setup.model_dump_json())
        series_id = int(tx.execute(insert.returning(series.c.id)).scalar_one())
        # The defaults are stored too, so that a later release cannot change what past films were held to.
        standards.add_limits(tx, series_id, Limits.default(setup.phantom_kind), "The defaults.", SYSTEM)
    return series_id


def point_values(film: Observation, judgement: Judgement) -> dict[str, Any]:
    return {
        "taken_at": film.taken_at,
        "usable": film.usable,
        "value": film.values[film.primary] if film.usable else None,
        "observation": film.model_dump_json(),
        "verdict": judgement.verdict,
        "judgement": judgement.model_dump_json(),
    }


def add_point(
    tx: sa.Connection, film: Observation, fingerprint: str, job_id: str | None, own_setup: Setup | None = None
) -> int:
    """A new point, in no series yet. With ``own_setup``, a person may choose its unit."""
    judgement = judge(film, None, Limits())
    if judgement.verdict == "no_baseline":
        reason = "The film's header names no unit. It waits for someone to assign it to one."
        judgement = Judgement(verdict="no_baseline", reason=reason)
    setup = own_setup.model_dump_json() if own_setup else None
    values = {"fingerprint": fingerprint, "job_id": job_id, "own_setup": setup}
    insert = sa.insert(points).values(**point_values(film, judgement), **values)
    return int(tx.execute(insert.returning(points.c.id)).scalar_one())


def place(tx: sa.Connection, point_id: int, series_id: int, taken_at: datetime) -> list[int]:
    """Put a point into a series. Returns the points whose verdicts are new, this one first."""
    hold(tx, series_id)
    held_to = standards.load(tx, series_id)
    tx.execute(
        sa.update(points)
        .where(points.c.id == point_id)
        .values(
            series_id=series_id,
            baseline_id=held_to.baseline_at(taken_at),
            limits_id=held_to.current_limits.id,
        )
    )
    changed = rejudge(tx, series_id, held_to, taken_at, point_id)
    return [point_id, *(other for other in changed if other != point_id)]


def close_gap(tx: sa.Connection, gone: sa.Row[Any]) -> None:
    """Mend a series that a point has left."""
    rejudge(tx, gone.series_id, standards.load(tx, gone.series_id), gone.taken_at, gone.id)


def rejudge(
    tx: sa.Connection,
    series_id: int,
    held_to: standards.Standards,
    since: datetime,
    first_id: int = 0,
    *,
    new_baseline: int | None = None,
) -> list[int]:
    """Judge a series again from a place on, and return the points whose verdicts changed.

    A film keeps the baseline and limits that it first met, unless ``new_baseline`` takes it over. A verdict
    that someone has signed never changes. Any other that changes leaves a note.
    """
    later = sa.tuple_(points.c.taken_at, points.c.id) >= (since, first_id)
    mine = sa.select(points).where(points.c.series_id == series_id)
    before = tx.execute(mine.where(~later, points.c.usable).order_by(*NEWEST_FIRST).limit(1)).first()
    previous = {before.baseline_id: Judgement.model_validate_json(before.judgement)} if before else {}
    following = mine.where(later).order_by(points.c.taken_at, points.c.id)
    changed = []
    for row in tx.execute(following if new_baseline else following.limit(_REACH)).all():
        baseline_id, judgement = row.baseline_id, Judgement.model_validate_json(row.judgement)
        if row.signed_by is None or row.verdict == "no_baseline":
            baseline_id, old = new_baseline or baseline_id, judgement
            limits_id = held_to.current_limits.id if new_baseline else row.limits_id
            judgement = judge(
                Observation.model_validate_json(row.observation),
                held_to.statistics(baseline_id),
                held_to.limits[limits_id].limits,
                previous.get(baseline_id),
                in_baseline=baseline_id is not None and row.id in held_to.baselines[baseline_id].points,
            )
            if judgement == old and row.usable and row.id != first_id and not new_baseline:
                break
            _store(tx, row, judgement, {"baseline_id": baseline_id, "limits_id": limits_id})
            changed += [row.id] * (judgement.verdict != old.verdict)
        if row.usable:
            previous[baseline_id] = judgement
    summarise(tx, series_id)
    return changed


def _store(tx: sa.Connection, row: sa.Row[Any], judgement: Judgement, values: dict[str, Any]) -> None:
    values |= {"verdict": judgement.verdict, "judgement": judgement.model_dump_json()}
    if judgement.verdict != row.verdict:
        for job_id in jobs_of(tx, row.id):
            jobs.set_verdict(tx, job_id, judgement.verdict)
        if row.verdict != "no_baseline":
            was = Judgement.model_validate_json(row.judgement)
            add_note(tx, row.id, f"Judged again. It was {was.label}: {was.reason}", SYSTEM)
        elif row.signed_by and judgement.verdict in FLAGGED:
            add_note(tx, row.id, f"{row.signed_by} signed it off before it had a verdict.", SYSTEM)
            values |= {"signed_by": None, "signed_at": None}
    tx.execute(sa.update(points).where(points.c.id == row.id).values(values))


def jobs_of(connection: sa.Connection, point_id: int) -> Sequence[str]:
    return connection.scalars(sa.select(point_jobs.c.job_id).where(point_jobs.c.point_id == point_id)).all()


def add_note(tx: sa.Connection, point_id: int, text: str, by: str) -> None:
    tx.execute(sa.insert(film_notes).values(point_id=point_id, text=text, by=by, at=now()))


def summarise(tx: sa.Connection, series_id: int) -> None:
    mine = points.c.series_id == series_id
    newest = sa.select(points.c.id, points.c.taken_at, points.c.value).where(mine).order_by(*NEWEST_FIRST)
    recent = tx.execute(newest.where(points.c.usable).limit(RECENT_FILMS)).all()
    count = sa.select(sa.func.count()).where(mine)
    unsigned = count.where(points.c.signed_by.is_(None))
    tx.execute(
        sa.update(series)
        .where(series.c.id == series_id)
        .values(
            latest_id=newest.with_only_columns(points.c.id).limit(1).scalar_subquery(),
            last_usable_at=recent[0].taken_at if recent else None,
            recent=[row.value for row in reversed(recent)],
            films=count.scalar_subquery(),
            unsigned=unsigned.scalar_subquery(),
            unsigned_flagged=unsigned.where(points.c.verdict.in_(FLAGGED)).scalar_subquery(),
        )
    )
