"""One film: its verdict, its picture, its groups beside the baseline's, and its sign-off."""

from typing import Any

from flask import redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from mammetry.reports import wording
from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.routing import needs
from mammetry_api.pages.base import ID, done, filled, pages, parsed
from mammetry_workers import jobs
from mammetry_workers.access import Role
from mammetry_workers.errors import NotFound
from mammetry_workers.monitoring import choices, history, review, units
from mammetry_workers.monitoring.review import Review

_POINT = f"/points/<{ID}:point_id>"


@pages.get("/films/<job_id>")
@needs(Role.READ)
def film_of_job(job_id: str) -> Response:
    return redirect(url_for("pages.film", point_id=review.point_of(service(), job_id)))


@pages.get(_POINT, endpoint="film")
@needs(Role.READ)
def show(point_id: int) -> str:
    film, shown = review.get(service(), point_id), dict[str, Any]()
    if film.assignable:
        shown["units"] = [unit for unit in units.everyone(service()) if not unit.retired]
    if film.series is not None:
        taken_at = film.observation.taken_at
        shown["earlier"], shown["later"] = history.neighbours(service(), film.series, point_id, taken_at)
    if film.job:
        shown |= _scores(film, film.job)
        audit("job.read", film.job, "page")
    return render_template("film.html", film=film, **shown)


def _scores(film: Review, job_id: str) -> dict[str, Any]:
    score = review.score_of(service(), job_id)
    reference = next((job for job in reversed(film.baseline_jobs) if job != job_id), None)
    compared = review.score_of(service(), reference).groups if reference else []
    return {
        "score": score,
        "files": jobs.get(service(), job_id).files,
        "reference": reference,
        "compared": {(group.kind, group.name): group for group in compared},
        "overridden": {(each.kind, each.group, each.detail): each for each in film.overrides},
        "allowed_grades": review.allowed_grades(score),
        "facts": [*wording.other_measurements(score), *wording.provenance(score)],
        "marks": score.model_dump(mode="json", include={"groups", "marks"}),
    }


@pages.post(f"{_POINT}/sign-off")
@needs(Role.PHYSICIST)
def sign_off_film(point_id: int) -> Response:
    review.sign_off(service(), point_id, parsed(params.SignOff).note, by=caller().name)
    return done("The film was signed off.", "pages.film", point_id=point_id)


@pages.post(f"{_POINT}/notes")
@needs(Role.PHYSICIST)
def note_film(point_id: int) -> Response:
    review.add_note(service(), point_id, parsed(params.NewNote).text, by=caller().name)
    return done("The note was added.", "pages.film", point_id=point_id)


@pages.post(f"{_POINT}/overrides")
@needs(Role.PHYSICIST)
def override_grade(point_id: int) -> Response:
    fields = filled(request.form)
    detail = dict(zip(("kind", "group", "detail"), fields.pop("which", "").split("/"), strict=False))
    change = parsed(params.NewOverride, fields | detail)
    if (job_id := review.get(service(), point_id).job) is None:
        raise NotFound("film_not_found", "This film is no longer kept.")
    review.override(service(), job_id, **dict(change), by=caller().name)
    return done("Your grade was recorded beside the machine's.", "pages.film", point_id=point_id)


@pages.post(f"{_POINT}/unit")
@needs(Role.PHYSICIST)
def assign_film(point_id: int) -> Response:
    if "name" in request.form:
        unit_id = units.create(service(), parsed(params.NewUnit).name, by=caller().name).id
    else:
        unit_id = parsed(params.Assignment).unit
    choices.assign(service(), point_id, unit_id, by=caller().name)
    return done("The film was assigned.", "pages.film", point_id=point_id)
