"""A scored film's verdict, and what people add to it."""

from flask import Response

from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.files import send_bytes
from mammetry_api.http.routing import Routes
from mammetry_workers.access import Role
from mammetry_workers.monitoring import choices, readings, reports, review
from mammetry_workers.monitoring.review import Review

routes = Routes("review", "Verdicts, sign-off, notes, overrides and readers' grades")


@routes.get("/v1/jobs/<id>/review", Role.READ, {200: Review})
def reviewed(path: params.ByJob) -> Review:
    """A scored film's verdict and its reason, with its series, baseline, sign-off, notes and overrides."""
    return review.get(service(), review.point_of(service(), path.id))


@routes.get("/v1/jobs/<id>/report.pdf", Role.READ, {200: "application/pdf"})
def report(path: params.ByJob) -> Response:
    """A scored film's report."""
    pdf = reports.film_report(service(), path.id)
    audit("job.report", path.id)
    return send_bytes(pdf, f"film-{path.id[:8]}.pdf", download=True)


@routes.post("/v1/jobs/<id>/sign-off", Role.PHYSICIST, {200: Review})
def sign_off(path: params.ByJob, body: params.SignOff) -> Review:
    """Sign a film off. Its verdict then never changes."""
    review.sign_off(service(), review.point_of(service(), path.id), body.note, by=caller().name)
    return reviewed(path)


@routes.post("/v1/jobs/<id>/notes", Role.PHYSICIST, {200: Review})
def add_note(path: params.ByJob, body: params.NewNote) -> Review:
    """Add a note, such as of corrective action."""
    review.add_note(service(), review.point_of(service(), path.id), body.text, by=caller().name)
    return reviewed(path)


@routes.post("/v1/jobs/<id>/overrides", Role.PHYSICIST, {200: Review})
def override(path: params.ByJob, body: params.NewOverride) -> Review:
    """Give a detail another grade. The machine's grade is kept beside it."""
    review.override(service(), path.id, **dict(body), by=caller().name)
    return reviewed(path)


@routes.put("/v1/jobs/<id>/unit", Role.PHYSICIST, {200: Review})
def assign(path: params.ByJob, body: params.Assignment) -> Review:
    """Assign a film whose header names no unit. It can be moved again until it is signed off."""
    choices.assign(service(), review.point_of(service(), path.id), body.unit, by=caller().name)
    return reviewed(path)


@routes.post("/v1/jobs/<id>/readings", Role.PHYSICIST, {204: None})
def add_reading(path: params.ByJob, body: params.NewReading) -> tuple[str, int]:
    """Store the caller's own grades of a TOR(MAM) film, for calibration."""
    readings.add(service(), path.id, body.grades, by=caller().name)
    return "", 204


@routes.get("/v1/readings.zip", Role.PHYSICIST, {200: "application/zip"})
def export_readings() -> Response:
    """Every reading, and the results of its film: what `mammetry calibrate` takes."""
    archive = readings.export(service())
    audit("reading.export", "all")
    return send_bytes(archive, "readings.zip")
