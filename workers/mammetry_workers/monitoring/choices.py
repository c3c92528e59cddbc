"""What a physicist decides about a series: its baseline, its limits, and which films belong to it."""

from collections.abc import Collection

import sqlalchemy as sa

from mammetry.errors import InvalidRequest
from mammetry.trending import Setup
from mammetry.trends import Limits, Observation, make_baseline
from mammetry_workers.access.audit import record_in
from mammetry_workers.database import lock
from mammetry_workers.errors import Conflict
from mammetry_workers.monitoring import alerts, ledger, standards, units
from mammetry_workers.monitoring.review import find_point
from mammetry_workers.monitoring.standards import ChosenBaseline, ChosenLimits
from mammetry_workers.monitoring.tables import point_jobs, points, series
from mammetry_workers.service import Service

MAX_BASELINE_FILMS = 500


def points_of_jobs(service: Service, job_ids: Collection[str]) -> set[int]:
    query = sa.select(point_jobs.c.job_id, point_jobs.c.point_id).where(point_jobs.c.job_id.in_(job_ids))
    with service.database.read() as connection:
        found = {row.job_id: row.point_id for row in connection.execute(query)}
    if missing := sorted(set(job_ids) - set(found)):
        raise InvalidRequest("invalid_baseline", f"Job {missing[0][:40]} is not a scored film.")
    return set(found.values())


def set_baseline(
    service: Service, series_id: int, point_ids: Collection[int], reason: str, *, by: str
) -> ChosenBaseline:
    """Choose a baseline. It judges every unsigned film from its own first one on."""
    if len(point_ids) > MAX_BASELINE_FILMS:
        raise InvalidRequest("invalid_baseline", f"A baseline holds at most {MAX_BASELINE_FILMS} films.")
    with service.database.write() as tx:
        ledger.hold(tx, series_id)
        chosen = sa.select(points).where(points.c.id.in_(point_ids), points.c.series_id == series_id)
        rows = tx.execute(chosen.order_by(points.c.taken_at, points.c.id)).all()
        if len(rows) < len(set(point_ids)):
            raise InvalidRequest("invalid_baseline", "Every film of a baseline must belong to its series.")
        baseline = make_baseline([Observation.model_validate_json(row.observation) for row in rows])
        made = standards.add_baseline(
            tx, series_id, baseline, {row.id: row.job_id for row in rows}, reason, by
        )
        held_to = standards.load(tx, series_id)
        changed = ledger.rejudge(tx, series_id, held_to, baseline.first_film_at, new_baseline=made)
        latest = tx.scalar(sa.select(series.c.latest_id).where(series.c.id == series_id))
        alerts.announce(service, tx, {latest} & set(changed))
        record_in(tx, by, "baseline.set", str(series_id), f"{len(rows)} films")
        return held_to.baselines[made]


def set_limits(service: Service, series_id: int, limits: Limits, reason: str, *, by: str) -> ChosenLimits:
    """Choose limits for the films that arrive from now on. Those already judged keep theirs."""
    with service.database.write() as tx:
        ledger.hold(tx, series_id)
        made = standards.add_limits(tx, series_id, limits, reason, by)
        record_in(tx, by, "limits.set", str(series_id))
        return standards.load(tx, series_id).limits[made]


def assign(service: Service, point_id: int, unit_id: int, *, by: str) -> None:
    """Say which unit made a film whose header does not, or correct that."""
    with service.database.write() as tx:
        lock(tx, f"point {point_id}")
        point, unit = find_point(tx, point_id), units.find(tx, unit_id)
        if point.own_setup is None or point.signed_by:
            why = "It has been signed off" if point.own_setup else "Its header names its unit"
            raise Conflict("cannot_assign", f"{why}, so this film cannot be moved.")
        if point.series_id is not None:
            ledger.hold(tx, point.series_id)
            tx.execute(sa.update(points).where(points.c.id == point_id).values(series_id=None))
            ledger.close_gap(tx, point)
        series_id = ledger.open_series(tx, unit_id, Setup.model_validate_json(point.own_setup))
        alerts.announce(service, tx, ledger.place(tx, point_id, series_id, point.taken_at))
        ledger.add_note(tx, point_id, f"Assigned to {unit.name}.", by)
        record_in(tx, by, "film.assign", point.job_id or str(point_id), f"unit {unit_id}")
