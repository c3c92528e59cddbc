"""Routes that list, follow, read and change jobs."""

from typing import Annotated, Any

from flask import Response, url_for
from pydantic import Field

from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.files import send_bytes
from mammetry_api.http.options import AnalysisOptions
from mammetry_api.http.routing import Moment, Params, Routes
from mammetry_api.http.waiting import wait_for
from mammetry_workers import deliveries, jobs
from mammetry_workers.access import Role
from mammetry_workers.access import audit as audit_log

routes = Routes("jobs", "Following jobs and fetching results")

Accepted = tuple[jobs.Job, int, dict[str, str]]

_SENDER_OR_READER = (Role.SUBMIT, Role.READ)


class JobPath(Params):
    id: str


class JobFilePath(JobPath):
    name: str
    """One of the job's `files`."""


class DeliveryPath(Params):
    id: str
    """The id of one of a job's `deliveries`."""


class JobListQuery(Params, jobs.JobFilter):
    since: Moment | None = None
    until: Moment | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 50
    cursor: str | None = None
    """The `next` of the page before."""


class WaitQuery(Params):
    wait: Annotated[float, Field(ge=0)] = 0
    """Hold the answer until the job has finished, for up to this many seconds (at most 60 by default)."""


def accepted(job: jobs.Job) -> Accepted:
    return job, 202, {"Location": url_for("jobs.show", id=job.id)}


@routes.get("/v1/jobs", Role.READ, {200: jobs.Page})
def listing(query: JobListQuery) -> jobs.Page:
    """List jobs, newest first."""
    return jobs.page(service(), query, query.limit, query.cursor)


@routes.get("/v1/jobs/<id>", _SENDER_OR_READER, {200: jobs.Job})
def show(path: JobPath, query: WaitQuery) -> tuple[jobs.Job, dict[str, str]]:
    """Show a job's state and progress, or wait for it to finish.

    The role submit sees only the jobs that it sent.
    """
    _check_sender_or_reader(path.id)
    return wait_for(path.id, query.wait)


@routes.get("/v1/jobs/<id>/result", _SENDER_OR_READER, {200: "application/json"})
def result(path: JobPath) -> dict[str, Any]:
    """Fetch the result: the object that the command line prints with --json.

    A job that is unfinished, failed or cancelled has none, and answers 409.
    """
    _check_sender_or_reader(path.id)
    found = jobs.result(service(), path.id)
    audit("result.read", path.id)
    return found


@routes.get("/v1/jobs/<id>/files/<name>", Role.READ, {200: "*/*"})
def file(path: JobFilePath) -> Response:
    """Fetch one of a job's pictures or tables.

    A search's film.png and overlay.png show the mammogram itself, and so need the role physicist.
    """
    if path.name.endswith(("film.png", "overlay.png")) and jobs.get(service(), path.id).analysis == "match":
        caller().require(Role.PHYSICIST)
    content = jobs.open_file(service(), path.id, path.name)
    audit("file.read", path.id, path.name)
    return send_bytes(content, path.name)


@routes.post("/v1/jobs/<id>/cancel", Role.PHYSICIST, {200: jobs.Job})
def cancel(path: JobPath) -> jobs.Job:
    """Stop a job that has not finished."""
    job = jobs.cancel(service(), path.id)
    audit("job.cancel", job.id)
    return job


@routes.post("/v1/jobs/<id>/retry", Role.PHYSICIST, {202: jobs.Job})
def retry(path: JobPath) -> Accepted:
    """Queue a failed or cancelled job again."""
    job = jobs.retry(service(), path.id)
    audit("job.retry", job.id)
    return accepted(job)


@routes.post("/v1/jobs/<id>/reanalyse", Role.PHYSICIST, {202: jobs.Job})
def reanalyse(path: JobPath, query: AnalysisOptions) -> Accepted:
    """Make a new job of the same films, and leave this one as it is.

    With no options it has this job's. With any, it has only those.
    """
    request = query.request() if query.model_fields_set else None
    job = jobs.reanalyse(service(), path.id, request, submitted_by=caller().name)
    audit("job.reanalyse", path.id, f"as job {job.id}")
    return accepted(job)


@routes.delete("/v1/jobs/<id>", Role.PHYSICIST, {204: None})
def delete(path: JobPath) -> tuple[str, int]:
    """Delete a job, its files, and its film unless another job uses that."""
    jobs.delete(service(), path.id)
    audit("job.delete", path.id)
    return "", 204


@routes.post("/v1/deliveries/<id>/retry", Role.PHYSICIST, {202: deliveries.Delivery})
def retry_delivery(path: DeliveryPath) -> tuple[deliveries.Delivery, int]:
    """Try a delivery to a webhook, mail server or PACS again."""
    delivery = deliveries.retry(service(), path.id)
    audit("delivery.retry", path.id)
    return delivery, 202


def _check_sender_or_reader(job_id: str) -> None:
    """A job may have several senders, since the same film makes the same job. The audit log has them all."""
    if caller().may(Role.READ):
        return
    if not audit_log.page(service(), actor=caller().name, action="job.send", subject=job_id, limit=1).items:
        caller().require(Role.READ)
