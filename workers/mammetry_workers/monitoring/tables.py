"""The tables of monitoring. Baselines, limits, notes and overrides are only ever added, so they keep history.

``taken_at`` is on the unit's own clock and has no time zone. Every other time is the database's.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, Boolean, Column, DateTime, Float, ForeignKey, Index, Integer, String, Table, Text

from mammetry_workers.database import Serial, Timestamp, metadata


def _by_whom() -> list[Column[Any]]:
    return [Column("by", Text, nullable=False), Column("at", Timestamp, nullable=False)]


def _belongs_to(table: str, name: str, *, nullable: bool = False) -> Column[Any]:
    return Column(name, Serial, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=nullable, index=True)


units = Table(
    "units",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("key", String(64), unique=True),  # a digest of Identity.key; none for a unit made by hand
    Column("name", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("retired", Boolean, nullable=False, default=False),
)

series = Table(
    "series",
    metadata,
    Column("id", Serial, primary_key=True),
    _belongs_to("units", "unit_id"),
    Column("key", String(64), nullable=False, unique=True),
    Column("setup", Text, nullable=False),
    # The rest sums up other tables, so that the overview reads one row of each series.
    Column("baseline_id", Serial),
    Column("limits_id", Serial),
    Column("latest_id", Serial),
    Column("last_usable_at", DateTime),
    Column("films", Integer, nullable=False, default=0),
    Column("unsigned", Integer, nullable=False, default=0),
    Column("unsigned_flagged", Integer, nullable=False, default=0),
    Column("recent", JSON),
    Column("overdue_alerted_since", DateTime),
)

baselines = Table(
    "baselines",
    metadata,
    Column("id", Serial, primary_key=True),
    _belongs_to("series", "series_id"),
    Column("statistics", Text, nullable=False),
    Column("points", JSON, nullable=False),
    Column("jobs", JSON, nullable=False),
    Column("reason", Text, nullable=False),
    *_by_whom(),
)

limits = Table(
    "limits",
    metadata,
    Column("id", Serial, primary_key=True),
    _belongs_to("series", "series_id"),
    Column("limits", Text, nullable=False),
    Column("reason", Text, nullable=False),
    *_by_whom(),
)

# One exposure. It outlives a film that retention removes, and has no series while it waits for a unit.
points = Table(
    "points",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("series_id", Serial, ForeignKey("series.id")),
    Column("job_id", String(32)),
    Column("fingerprint", String(64), nullable=False, unique=True),
    Column("taken_at", DateTime, nullable=False),
    Column("usable", Boolean, nullable=False),
    Column("value", Float),
    Column("verdict", String(16), nullable=False),
    Column("baseline_id", Serial),
    Column("limits_id", Serial),
    Column("signed_by", Text),
    Column("signed_at", Timestamp),
    Column("own_setup", Text),  # kept while a person, and not the header, decides its unit
    Column("observation", Text, nullable=False),
    Column("judgement", Text, nullable=False),
    Index("ix_points_in_order", "series_id", "taken_at", "id"),
    Index(
        "ix_points_unsigned",
        "series_id",
        "verdict",
        sqlite_where=sa.text("signed_by IS NULL"),
        postgresql_where=sa.text("signed_by IS NULL"),
    ),
)

# A resend or a re-analysis is another job of the same point.
point_jobs = Table(
    "point_jobs",
    metadata,
    Column("job_id", String(32), primary_key=True),
    _belongs_to("points", "point_id"),
)

film_notes = Table(
    "film_notes",
    metadata,
    Column("id", Serial, primary_key=True),
    _belongs_to("points", "point_id"),
    Column("text", Text, nullable=False),
    *_by_whom(),
)

unit_notes = Table(
    "unit_notes",
    metadata,
    Column("id", Serial, primary_key=True),
    _belongs_to("units", "unit_id"),
    Column("event_at", DateTime),  # set for a service event, which the charts mark
    Column("text", Text, nullable=False),
    *_by_whom(),
)

overrides = Table(
    "overrides",
    metadata,
    Column("id", Serial, primary_key=True),
    _belongs_to("points", "point_id"),
    Column("kind", Text, nullable=False),
    Column("group", Text, nullable=False),
    Column("detail", Integer, nullable=False),
    Column("machine_grade", Float, nullable=False),
    Column("grade", Float, nullable=False),
    Column("reason", Text, nullable=False),
    *_by_whom(),
)

readings = Table(
    "readings",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("job_id", String(32), nullable=False, index=True),
    Column("grades", JSON, nullable=False),
    *_by_whom(),
)
