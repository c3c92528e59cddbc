"""A job is what a user sees. Its tasks are what workers claim, and exist only until the job ends."""

import sqlalchemy as sa

from mammetry_workers.database import Serial, Timestamp, metadata

films = sa.Table(
    "films",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("sha256", sa.String(64), nullable=False, unique=True),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("instance_key", sa.Text, index=True),
    sa.Column("uid_reused", sa.Boolean, nullable=False),
    sa.Column("created_at", Timestamp, nullable=False),
    sa.Column("staged_until", Timestamp, index=True),  # set only while no job has used the film
)

LISTED_BY = ("state", "analysis", "phantom", "source", "submitted_by", "verdict")

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("number", Serial, primary_key=True),
    sa.Column("id", sa.String(32), nullable=False, unique=True),
    sa.Column("analysis", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("film", sa.String(32), nullable=False),
    sa.Column("others", sa.JSON, nullable=False),
    sa.Column("mask", sa.String(32)),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("fingerprint", sa.String(64), nullable=False, index=True),  # films, request and algorithm
    sa.Column("candidates", sa.JSON, nullable=False),  # the phantom versions that the film may show
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("submitted_by", sa.Text),
    sa.Column("routes", sa.JSON, nullable=False),  # destination: the events that it is sent
    sa.Column("flags", sa.JSON, nullable=False),
    sa.Column("reanalysis_of", sa.String(32)),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("phantom", sa.Text),
    sa.Column("phantom_version", sa.Integer),
    sa.Column("verdict", sa.Text),
    sa.Column("summary", sa.JSON, nullable=False),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("folder", sa.Text),  # where the winning attempt put its files
    sa.Column("files", sa.JSON, nullable=False),
    sa.Column("created_at", Timestamp, nullable=False),
    sa.Column("started_at", Timestamp),
    sa.Column("finished_at", Timestamp),
    sa.Index(None, "created_at", "number"),
    *(sa.Index(None, column, "created_at", "number") for column in LISTED_BY),
)

job_films = sa.Table(
    "job_films",
    metadata,
    sa.Column("job_id", sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("film_id", sa.ForeignKey("films.id"), primary_key=True, index=True),
)

tasks = sa.Table(
    "tasks",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("job_id", sa.ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("queue", sa.Text, nullable=False),
    sa.Column("step", sa.Text, nullable=False),  # start, part or merge: the start task becomes the merge
    sa.Column("root", sa.String(32), nullable=False),  # that task's id
    sa.Column("part", sa.Integer, nullable=False),
    sa.Column("plan", sa.JSON(none_as_null=True)),
    sa.Column("state", sa.Text, nullable=False),  # waiting (for parts), queued, running or done
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("crashes", sa.Integer, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("queued_at", Timestamp, nullable=False),
    sa.Column("due_at", Timestamp, nullable=False),  # queued: not before then; running: the lease's end
    sa.Index(None, "state", "queue", "queued_at", "part"),
)

trash = sa.Table(
    "trash",
    metadata,
    sa.Column("prefix", sa.Text, primary_key=True),
    sa.Column("due_at", Timestamp, nullable=False, index=True),
)

outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("analysis", sa.Text, primary_key=True),
    sa.Column("state", sa.Text, primary_key=True),
    sa.Column("code", sa.Text, primary_key=True),
    sa.Column("within_ms", sa.BigInteger, primary_key=True),
    sa.Column("jobs", sa.BigInteger, nullable=False),
    sa.Column("seconds", sa.Double, nullable=False),
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("queue", sa.Text, primary_key=True),
    sa.Column("slots", sa.Integer, nullable=False),
    sa.Column("alive_until", Timestamp, nullable=False),
)
