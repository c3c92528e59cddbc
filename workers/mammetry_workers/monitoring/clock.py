"""Units keep local time and say nothing of their zone, so the service's own zone stands in for theirs."""

from datetime import UTC, datetime


def local(moment: datetime | None = None) -> datetime:
    """A moment, by default now, as a clock on the wall beside the service shows it."""
    return (moment or datetime.now(UTC)).astimezone().replace(tzinfo=None)
