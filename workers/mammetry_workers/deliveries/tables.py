"""The outbox, and who wants what."""

import sqlalchemy as sa

from mammetry_workers.database import Timestamp, metadata

deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
    sa.Column("destination", sa.Text, nullable=False),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("payload", sa.JSON, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("created_at", Timestamp, nullable=False),
    sa.Column("due_at", Timestamp, nullable=False),
    sa.Column("give_up_at", Timestamp, nullable=False),
    sa.Column("delivered_at", Timestamp),
    sa.Index(None, "state", "destination", "due_at"),
)

# A copy of what the site file subscribes to, so that workers need neither the file nor its secrets.
subscriptions = sa.Table(
    "subscriptions",
    metadata,
    sa.Column("event", sa.Text, primary_key=True),
    sa.Column("destination", sa.Text, primary_key=True),
)
