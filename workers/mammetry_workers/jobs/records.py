"""What is asked of the service, and what it says about a job."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field, StringConstraints

from mammetry.films.film import PIXEL_SIZE_RANGE
from mammetry.records import Record
from mammetry.search import MatchOptions
from mammetry_workers.deliveries.destination import Delivery, Failure

State = Literal["queued", "running", "succeeded", "rejected", "failed", "cancelled"]
Analysis = Literal["score", "match", "enrol", "propose"]

UNFINISHED = ("queued", "running")
QUEUES = ("scoring", "matching")

Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$"
    ),
]
PixelSize = Annotated[float, Field(ge=PIXEL_SIZE_RANGE[0], le=PIXEL_SIZE_RANGE[1])]


class _Documented(Record):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ScoreRequest(_Documented):
    queue: ClassVar = "scoring"

    analysis: Literal["score"] = "score"
    phantom: Label | None = None
    """A name, or ``name@version``. With none, the film is recognised among all the phantoms."""
    pixel_size: PixelSize | None = None
    features: Literal["best", "paper"] = "best"
    protocol: Label | None = None
    unit: Label | None = None


class MatchRequest(_Documented):
    queue: ClassVar = "matching"

    analysis: Literal["match"] = "match"
    options: MatchOptions


class EnrolRequest(_Documented):
    queue: ClassVar = "matching"  # it is slow, and no film should wait for it

    analysis: Literal["enrol"] = "enrol"
    name: Label
    kind: Label
    regions: str | None = Field(default=None, max_length=2**16)
    """The text of the CSV of clicks. With none, the proposed ones are used."""
    pixel_size: PixelSize | None = None


class ProposeRequest(_Documented):
    queue: ClassVar = "matching"

    analysis: Literal["propose"] = "propose"
    kind: Label
    pixel_size: PixelSize | None = None


Request = ScoreRequest | MatchRequest | EnrolRequest | ProposeRequest


class Job(_Documented):
    id: str
    analysis: Analysis
    state: State
    progress: float
    film: str
    others: tuple[str, ...]
    """The films to search in place of ``film``, or the further films of an enrolment."""
    mask: str | None
    request: Request = Field(discriminator="analysis")
    source: str
    submitted_by: str | None
    phantom: str | None
    phantom_version: int | None
    verdict: str | None
    summary: dict[str, Any]
    error: Failure | None
    files: tuple[str, ...]
    flags: tuple[str, ...]
    attempts: int
    reanalysis_of: str | None
    destinations: tuple[str, ...]
    deliveries: tuple[Delivery, ...]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED


class Submission(Record):
    job: Job
    created: bool
    """False if the service already had this job."""


class JobFilter(Record):
    state: State | None = None
    analysis: Analysis | None = None
    phantom: str | None = None
    source: str | None = None
    submitted_by: str | None = None
    verdict: str | None = None
    film: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Page(Record):
    items: tuple[Job, ...]
    next: str | None
