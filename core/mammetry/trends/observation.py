"""What one film adds to a series."""

from datetime import datetime
from typing import Annotated

from pydantic import WithJsonSchema

from mammetry.records import Record
from mammetry.trends.measures import measure

WallClock = Annotated[datetime, WithJsonSchema({"type": "string", "format": "date-time-local"})]
"""A time on a unit's own clock, which has no zone."""


class Observation(Record):
    taken_at: WallClock
    values: dict[str, float]
    """By the names of ``measures.MEASURES``. What could not be measured is absent."""
    primary: str = "quality_index"
    """The one measure that has statistical limits. Giving them to all would multiply the false alarms."""
    uncertainty: float = 0.0
    """The standard uncertainty of the primary measure, in its own unit."""
    passed: bool | None = None
    """Whether the film met its phantom's pass marks, if that has any."""
    failures: tuple[str, ...] = ()
    """A sentence on each pass mark that it missed."""
    faults: tuple[str, ...] = ()
    """Sentences on why the film says nothing about its unit. Such a film is not charted."""
    beam: str | None = None
    """Such as "28 kV, tungsten/rhodium"."""
    software: str | None = None
    detector_calibrated: str | None = None

    @property
    def usable(self) -> bool:
        return not self.faults and self.primary in self.values

    @property
    def unfit_for_baseline(self) -> str | None:
        """Why no baseline may rest on this film, if none may."""
        if not self.usable or self.values[self.primary] <= 0:
            return " ".join(self.faults) or f"It has no {measure(self.primary).phrase}."
        return "It failed its phantom's pass marks." if self.passed is False else None
