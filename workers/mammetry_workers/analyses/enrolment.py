"""Enrolling a phantom, and proposing its clicks, as jobs."""

from typing import Any

import sqlalchemy as sa

from mammetry.enrolment import enrol, propose
from mammetry.films import Film
from mammetry.reports.enrolment import enrolment_files
from mammetry_workers import phantoms
from mammetry_workers.analyses.work import Done, Work
from mammetry_workers.jobs.records import EnrolRequest, Job, ProposeRequest


def enrol_phantom(work: Work, request: EnrolRequest) -> Done:
    films = _films(work, request.pixel_size)
    regions = None if request.regions is None else request.regions.encode()
    phantom = enrol(films, regions, kind=request.kind, name=request.name, pixel_size=request.pixel_size)
    summary = {"kind": phantom.kind, "phantom_id": phantom.id, "notes": list(phantom.notes)}
    files = enrolment_files(films[0], phantom) | {"phantom.json": phantom.to_bytes()}
    work.save_result({"status": "enrolled", "phantom": request.name, **summary}, files)

    def store(tx: sa.Connection, job: Job) -> dict[str, Any]:
        return {"phantom_version": phantoms.add_within(tx, request.name, phantom, job.submitted_by).version}

    return Done(summary, request.name, on_commit=store)


def propose_clicks(work: Work, request: ProposeRequest) -> Done:
    proposal = propose(_films(work, request.pixel_size), kind=request.kind, pixel_size=request.pixel_size)
    found = {"clicks": [click._asdict() for click in proposal.clicks], "missing": proposal.missing}
    work.save_result({"status": "proposed", **found}, {"regions.csv": proposal.to_csv()})
    return Done()


def _films(work: Work, pixel_size: float | None) -> list[Film]:
    return [work.film(film_id, pixel_size) for film_id in (work.job.film, *work.job.others)]
