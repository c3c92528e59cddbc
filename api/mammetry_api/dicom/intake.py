"""What every DICOM way in does with a file: route it, and hand it to the one ``submit``."""

from dataclasses import dataclass
from typing import BinaryIO

import structlog
from pydicom import Dataset

from mammetry.films import tags
from mammetry.films.reading import dicom_header
from mammetry_workers import jobs
from mammetry_workers.access import audit
from mammetry_workers.dicom.config import dicom_config
from mammetry_workers.service import Service

log = structlog.get_logger()


@dataclass(frozen=True)
class Origin:
    source: str
    """The way in: c-store, stow-rs, folder or pull."""
    sender: str
    called: str = ""
    address: str | None = None


class Intake:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.config = dicom_config(service)

    def take(self, film: BinaryIO, origin: Origin) -> jobs.Submission | None:
        """Once this returns the film is durable. One of our own results is dropped, and gives None."""
        header = dicom_header(film) or Dataset()
        if tags.is_result(header):
            log.info("ignored one of our own results", source=origin.source)
            return None
        rule = self.config.rule_for(header, origin.sender, origin.called)
        film.seek(0)
        submission = jobs.submit(
            self.service,
            jobs.Upload(film),
            jobs.ScoreRequest(phantom=rule.phantom, protocol=rule.protocol, unit=rule.unit),
            source=origin.source,
            submitted_by=origin.sender,
            destinations=rule.destinations,
        )
        audit.record(
            self.service, origin.sender, "job.send", submission.job.id, origin.source, address=origin.address
        )
        return submission
