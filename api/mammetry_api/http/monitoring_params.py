"""What the monitoring routes take. The pages' forms are read into the same models."""

from datetime import date, datetime
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from mammetry.trends import Limits
from mammetry_api.http.routing import Params
from mammetry_workers.jobs.records import Label
from mammetry_workers.monitoring.choices import MAX_BASELINE_FILMS
from mammetry_workers.monitoring.clock import local
from mammetry_workers.monitoring.history import Period
from mammetry_workers.monitoring.readings import Grade


def _on_the_wall_clock(moment: datetime) -> datetime:
    if not 1970 < moment.year < 2200:
        raise ValueError("the year is out of range")
    return local(moment) if moment.tzinfo else moment


Id = Annotated[int, Field(ge=1, le=2**31 - 1)]
JobId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
Prose = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$"
    ),
]
LocalTime = Annotated[datetime, AfterValidator(_on_the_wall_clock)]


class ById(Params):
    id: Id


class ByJob(Params):
    id: str = Field(max_length=64)


class During(Params):
    since: date | None = None
    """The first day, by the unit's own clock."""
    until: date | None = None
    """The last day."""

    @property
    def period(self) -> Period:
        return Period(self.since, self.until)


class FilmsQuery(During):
    limit: int = Field(100, ge=1, le=5000)
    offset: int = Field(0, ge=0, le=10**9)


class SeriesQuery(Params):
    unit: Id | None = None


class NewBaseline(Params):
    jobs: list[JobId] = Field(default_factory=list, max_length=MAX_BASELINE_FILMS)
    points: list[Id] = Field(default_factory=list, max_length=MAX_BASELINE_FILMS)
    """Further films, by their points, for those whose jobs are no longer kept."""
    reason: Prose


class NewLimits(Params):
    limits: Limits
    """A field that is left out takes its default."""
    reason: Prose


class SeriesSignOff(Params):
    until: LocalTime | None = None
    """Only films taken by then."""


class NewUnit(Params):
    name: Label


class UnitChange(Params):
    name: Label | None = None
    retired: bool | None = None
    """A retired unit keeps its history, and is never overdue."""


class NewNote(Params):
    text: Prose


class NewUnitNote(NewNote):
    event_at: LocalTime | None = None
    """When the unit was serviced. It makes the note an event on the charts."""


class SignOff(Params):
    note: Prose | None = None


class Assignment(Params):
    unit: Id


class NewOverride(Grade):
    reason: Prose


class NewReading(Params):
    grades: list[Grade] = Field(max_length=1000)
