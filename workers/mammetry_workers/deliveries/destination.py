"""A delivery, and what every kind of destination has in common."""

from __future__ import annotations

import pkgutil
from abc import abstractmethod
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from mammetry.errors import MammetryError
from mammetry.records import Record

if TYPE_CHECKING:
    from mammetry_workers.jobs import Job
    from mammetry_workers.service import Service

KINDS = {
    "webhook": "mammetry_workers.deliveries.webhook:Webhook",
    "smtp": "mammetry_workers.monitoring.mail:SmtpDestination",
    "c-store": "mammetry_workers.dicom.destinations:CStoreDestination",
    "stow-rs": "mammetry_workers.dicom.destinations:StowDestination",
}
"""Each kind's class, imported only if the site has a destination of that kind."""

Event = Literal["job.succeeded", "job.rejected", "job.failed", "alert"]


class DeliveryFailed(MammetryError):
    """The destination did not take it this time."""


class Undeliverable(MammetryError):
    """The destination will never take it."""


class Failure(Record):
    code: str
    message: str


class Delivery(Record):
    id: str
    job_id: str | None
    destination: str
    event: str
    payload: dict[str, Any] = Field(default_factory=dict, exclude=True)
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    error: Failure | None
    created_at: datetime
    delivered_at: datetime | None


class Destination(Record):
    """One ``[destinations.NAME]`` table of the site file. No request can ever name an address."""

    routed_events: ClassVar[tuple[str, ...]] = ("job.succeeded", "job.rejected", "job.failed")
    """What it is sent for a job that names it."""

    kind: str
    events: tuple[Event, ...] = ()
    """What it is sent unasked."""

    def wants(self, job: Job) -> bool:
        """Whether it can carry this job's event. If not, the delivery is dropped."""
        return True

    @abstractmethod
    def send(self, service: Service, delivery: Delivery) -> None:
        """Return once it has arrived. The same delivery may be sent more than once."""


def destination_class(kind: str) -> type[Destination]:
    found: type[Destination] = pkgutil.resolve_name(KINDS[kind])
    return found
