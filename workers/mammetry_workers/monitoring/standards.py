"""The baselines and limits that a series has had, each with who chose it and why."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from mammetry.records import Record
from mammetry.trending import Entry
from mammetry.trends import Baseline, Limits
from mammetry_workers.database import now
from mammetry_workers.monitoring import tables
from mammetry_workers.service import Service


class _Choice(Record):
    id: int
    reason: str
    by: str
    at: datetime


class ChosenBaseline(_Choice):
    jobs: list[str]
    points: list[int]
    statistics: Baseline


class ChosenLimits(_Choice):
    limits: Limits


@dataclass(frozen=True)
class Standards:
    """Both are by id, oldest first. A series always has limits, and may have no baseline."""

    baselines: dict[int, ChosenBaseline]
    limits: dict[int, ChosenLimits]

    @property
    def baseline(self) -> ChosenBaseline | None:
        return self.baselines[max(self.baselines)] if self.baselines else None

    @property
    def current_limits(self) -> ChosenLimits:
        return self.limits[max(self.limits)]

    def baseline_at(self, taken_at: datetime) -> int | None:
        """The id of the baseline for a film that arrives now: the last chosen that had begun by its time.

        A film from before them all gets the one that begins first.
        """
        starts = {id_: chosen.statistics.first_film_at for id_, chosen in self.baselines.items()}
        threshold = max(taken_at, min(starts.values(), default=taken_at))
        return max((id_ for id_, start in starts.items() if start <= threshold), default=None)

    def statistics(self, baseline_id: int | None) -> Baseline | None:
        return None if baseline_id is None else self.baselines[baseline_id].statistics

    def log(self) -> list[Entry]:
        """Every choice in words, oldest first."""
        texts: list[tuple[_Choice, str]] = [(each, each.limits.summary) for each in self.limits.values()]
        texts += [(each, each.statistics.summary) for each in self.baselines.values()]
        entries = [
            Entry(at=each.at, by=each.by, text=f"{text} Reason: {each.reason}") for each, text in texts
        ]
        return sorted(entries, key=lambda entry: entry.at)


def load(connection: sa.Connection, series_id: int) -> Standards:
    def rows(table: sa.Table) -> sa.CursorResult[Any]:
        return connection.execute(sa.select(table).where(table.c.series_id == series_id).order_by(table.c.id))

    return Standards(
        {
            row.id: ChosenBaseline(
                **_choice(row),
                jobs=row.jobs,
                points=row.points,
                statistics=Baseline.model_validate_json(row.statistics),
            )
            for row in rows(tables.baselines)
        },
        {
            row.id: ChosenLimits(**_choice(row), limits=Limits.model_validate_json(row.limits))
            for row in rows(tables.limits)
        },
    )


def of(service: Service, series_id: int) -> Standards:
    with service.database.read() as connection:
        return load(connection, series_id)


def add_baseline(
    tx: sa.Connection, series_id: int, baseline: Baseline, films: dict[int, str | None], reason: str, by: str
) -> int:
    """``films`` maps each of the baseline's points to its job, if that is still kept."""
    values = {
        "statistics": baseline.model_dump_json(),
        "points": list(films),
        "jobs": [job for job in films.values() if job],
    }
    return _add(tx, tables.baselines, "baseline_id", series_id, {**values, "reason": reason, "by": by})


def add_limits(tx: sa.Connection, series_id: int, limits: Limits, reason: str, by: str) -> int:
    values = {"limits": limits.model_dump_json(), "reason": reason, "by": by}
    return _add(tx, tables.limits, "limits_id", series_id, values)


def _add(
    tx: sa.Connection, table: sa.Table, pointer: str, series_id: int, values: Mapping[str, object]
) -> int:
    insert = sa.insert(table).values(series_id=series_id, at=now(), **values).returning(table.c.id)
    made = int(tx.execute(insert).scalar_one())
    tx.execute(sa.update(tables.series).where(tables.series.c.id == series_id).values({pointer: made}))
    return made


def _choice(row: sa.Row[Any]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in _Choice.model_fields}
