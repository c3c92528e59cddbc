"""The SQL database, SQLite or PostgreSQL, which is the truth about every job."""

from mammetry_workers.database.connection import Database
from mammetry_workers.database.schema import Serial, Timestamp, lock, metadata, new_id, now, upsert

__all__ = ["Database", "Serial", "Timestamp", "lock", "metadata", "new_id", "now", "upsert"]
