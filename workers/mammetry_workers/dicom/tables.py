"""What the watched folder has already been through."""

import sqlalchemy as sa

from mammetry_workers.database import metadata

watched_files = sa.Table(
    "watched_files",
    metadata,
    # A digest of the path, size and time of change. The path itself may name a patient.
    sa.Column("fingerprint", sa.String(64), primary_key=True),
)
