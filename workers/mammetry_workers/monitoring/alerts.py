"""Telling people, and only when there is something to say."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from mammetry.records import Record
from mammetry.trending import Setup
from mammetry.trends import FLAGGED, Judgement
from mammetry_workers import deliveries
from mammetry_workers.monitoring import standing
from mammetry_workers.monitoring.ledger import NEWEST_FIRST
from mammetry_workers.monitoring.tables import points, series, units
from mammetry_workers.service import Service


class Alert(Record):
    """The payload of an ``alert`` event."""

    kind: Literal["action", "repeat_exposure", "warning", "overdue"]
    title: str
    text: str
    unit: str | None
    series: int | None
    job: str | None = None
    taken_at: datetime | None = None
    url: str | None


def announce(service: Service, tx: sa.Connection, point_ids: Iterable[int]) -> None:
    """Alert on these points' new verdicts. A warning that only follows another is not news."""
    for point_id in point_ids:
        point = tx.execute(
            sa.select(points, units.c.name, series.c.setup)
            .select_from(points.outerjoin(series).outerjoin(units))
            .where(points.c.id == point_id, points.c.verdict.in_(FLAGGED))
        ).first()
        if point is None or (point.verdict == "warning" and _verdict_before(tx, point) == "warning"):
            continue
        judgement = Judgement.model_validate_json(point.judgement)
        test = Setup.model_validate_json(point.setup or point.own_setup).title
        alert = Alert(
            kind=point.verdict,
            title=f"{judgement.label}: {point.name or 'unknown unit'}, {test}",
            text=f"Film of {point.taken_at:%Y-%m-%d %H:%M}. {judgement.reason}",
            unit=point.name,
            series=point.series_id,
            job=point.job_id,
            taken_at=point.taken_at,
            url=_link(service, f"/points/{point.id}"),
        )
        deliveries.enqueue(tx, "alert", alert.to_dict())


def announce_overdue(service: Service, at: datetime | None = None) -> None:
    """Alert once on each lapse. A series with no baseline may have been a one-off, and raises none."""
    for late in standing.all_series(service, at=at):
        if late.overdue_since is None or not late.has_baseline:
            continue
        unannounced = (series.c.id == late.id) & series.c.overdue_alerted_since.is_distinct_from(
            series.c.last_usable_at
        )
        claim = sa.update(series).where(unannounced).values(overdue_alerted_since=series.c.last_usable_at)
        with service.database.write() as tx:
            if last := tx.scalar(claim.returning(series.c.last_usable_at)):
                alert = Alert(
                    kind="overdue",
                    title=f"Overdue: {late.unit.name}, {late.title}",
                    text=f"No usable film has come since {last:%Y-%m-%d}.",
                    unit=late.unit.name,
                    series=late.id,
                    url=_link(service, f"/series/{late.id}"),
                )
                deliveries.enqueue(tx, "alert", alert.to_dict())


def _verdict_before(tx: sa.Connection, point: sa.Row[Any]) -> str | None:
    earlier = sa.tuple_(points.c.taken_at, points.c.id) < (point.taken_at, point.id)
    query = sa.select(points.c.verdict).where(points.c.series_id == point.series_id, earlier)
    verdict: str | None = tx.scalar(query.order_by(*NEWEST_FIRST).limit(1))
    return verdict


def _link(service: Service, path: str) -> str | None:
    base = service.settings.public_url
    return base and base.rstrip("/") + path
