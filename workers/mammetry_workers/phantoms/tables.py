"""Each version of each phantom. A row is never changed, so an old job can say what it was scored on."""

import sqlalchemy as sa

from mammetry_workers.database import Timestamp, metadata

phantoms = sa.Table(
    "phantoms",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("calibration", sa.JSON(none_as_null=True)),
    sa.Column("sha256", sa.String(64), nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("added_by", sa.Text),
    sa.Column("created_at", Timestamp, nullable=False),
)
