"""What an analysis is given, and what it hands back."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from mammetry.films import Film, read_film
from mammetry_workers.errors import NotFound, Unavailable
from mammetry_workers.jobs import protocol, queries
from mammetry_workers.jobs.films import film_key
from mammetry_workers.jobs.records import Job
from mammetry_workers.jobs.tables import tasks
from mammetry_workers.service import Service

_PROGRESS_SECONDS = 0.5


@dataclass(frozen=True)
class Done:
    """The job's files are saved."""

    summary: dict[str, Any] = field(default_factory=dict)
    phantom: str | None = None
    phantom_version: int | None = None
    on_commit: Callable[[sa.Connection, Job], dict[str, Any]] | None = None
    """Runs in the transaction that ends the job, and gives any further columns to set."""


@dataclass(frozen=True)
class Split:
    """The job is to be done in this many parts, each of which is given the plan."""

    parts: int
    plan: Any


@dataclass(frozen=True)
class PartDone:
    """A part's files are saved."""


Outcome = Done | Split | PartDone


class Work:
    """One attempt at one task."""

    def __init__(self, service: Service, claim: protocol.Claim) -> None:
        self.service, self.claim = service, claim
        self.saved: set[str] = set()
        self._reported_at = time.monotonic()
        with service.database.read() as connection:
            try:
                row = queries.find(connection, claim.job)
            except NotFound:
                raise protocol.ClaimLost from None
            [self.job] = queries.describe(connection, [row])
            self.candidates: list[str] = row.candidates
            plan = sa.select(tasks.c.plan).where(tasks.c.id == claim.root)
            self.plan: Any = None if claim.step == "start" else connection.scalar(plan)
        if self.job.finished or (self.plan is None and claim.step != "start"):
            raise protocol.ClaimLost

    def film(self, film_id: str, pixel_size: float | None = None) -> Film:
        with self.service.store.open(film_key(film_id)) as stream:
            return read_film(stream, pixel_size=pixel_size)

    def save(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            self.service.store.put(f"{self.claim.folder}/{name}", content)
        self.saved.update(files)

    def save_result(self, result: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
        self.save({**files, queries.RESULT: json.dumps({"film": self.job.film, **result}).encode()})

    def part_folders(self) -> Iterator[str]:
        """For the merge: where each part saved its files, in order."""
        with self.service.database.read() as connection:
            parts = protocol.finished_parts(connection, self.claim)
        if not parts:
            raise protocol.ClaimLost
        return (part.folder for part in parts)

    def progress(self, fraction: float) -> None:
        """Report progress, if some time has passed. Raises ClaimLost once the job has been cancelled."""
        if time.monotonic() - self._reported_at >= _PROGRESS_SECONDS:
            with suppress(Unavailable):
                if not protocol.set_progress(self.service, self.claim, fraction):
                    raise protocol.ClaimLost
            self._reported_at = time.monotonic()
