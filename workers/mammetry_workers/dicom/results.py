"""The DICOM objects that carry a scored job back to the film's study."""

from collections.abc import Sequence
from typing import Literal

from pydicom import Dataset

from mammetry.films import tags
from mammetry.films.reading import dicom_header
from mammetry.phantoms.result import Score
from mammetry.reports import dicom_objects
from mammetry_workers import jobs
from mammetry_workers.deliveries import Undeliverable
from mammetry_workers.monitoring.reports import film_report
from mammetry_workers.service import Service

Kind = Literal["report", "overlay", "pdf"]

_UIDS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID")


def result_objects(service: Service, job_id: str, kinds: Sequence[Kind]) -> list[Dataset]:
    """They are built afresh for each attempt, so that no second copy of a patient's name is stored.

    Their UIDs follow from the job's id, so a PACS that gets one twice keeps one.
    """
    job = jobs.get(service, job_id)
    with jobs.open_film(service, job.film) as film:
        header = dicom_header(film)
    if header is None or not all(tags.text(header, keyword) for keyword in _UIDS):
        raise Undeliverable("no_study", "The film is not a DICOM object with a study to file results in.")

    objects = []
    if "report" in kinds:
        result = {name: value for name, value in jobs.result(service, job.id).items() if name != "film"}
        objects.append(
            dicom_objects.structured_report(header, Score.model_validate(result), job.id, job.verdict)
        )
    if "overlay" in kinds:
        with jobs.open_file(service, job.id, "overlay.png") as overlay:
            objects.append(dicom_objects.secondary_capture(header, overlay.read(), job.id))
    if "pdf" in kinds:
        objects.append(dicom_objects.encapsulated_pdf(header, film_report(service, job.id), job.id))
    return objects
