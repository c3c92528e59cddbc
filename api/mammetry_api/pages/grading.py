"""Blind grading. These pages are given nothing of the machine's grades, the verdict or the unit."""

from typing import Any

from flask import render_template, request
from werkzeug.wrappers import Response

from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import caller, service
from mammetry_api.http.routing import needs
from mammetry_api.pages.base import done, filled, pages, parsed
from mammetry_workers.access import Role
from mammetry_workers.monitoring import readings, review

_PLACES: dict[str, Any] = {"kind": True, "name": True, "x": True, "y": True, "radius": True}
_DETAIL_PLACES: dict[str, Any] = {"details": {"__all__": {"x", "y", "radius", "ends"}}}


@pages.get("/grading", endpoint="grading")
@needs(Role.PHYSICIST)
def listing() -> str:
    read = readings.read_by(service(), caller().name)
    films = sorted(readings.gradable(service()), key=lambda film: read[film[0]])
    return render_template("grading.html", films=films, read=read)


@pages.get("/grading/<job_id>")
@needs(Role.PHYSICIST)
def grade(job_id: str) -> str:
    groups = [
        # Single particles are not graded, and marking them would give them away.
        group.model_dump(include=_PLACES | (_DETAIL_PLACES if len(group.grades) > 1 else {}))
        | {"graded": len(group.grades)}
        for group in review.score_of(service(), job_id).groups
        if group.grades
    ]
    return render_template("grade.html", job_id=job_id, groups=groups)


@pages.post("/grading/<job_id>")
@needs(Role.PHYSICIST)
def add_reading(job_id: str) -> Response:
    grades = [
        dict(zip(("kind", "group", "detail"), name.split("/"), strict=False), grade=value)
        for name, value in filled(request.form).items()
    ]
    readings.add(service(), job_id, parsed(params.NewReading, {"grades": grades}).grades, by=caller().name)
    return done("Your reading was saved.", "pages.grading")
