"""What every page shares: the blueprint, reading a form, and showing an error as a page."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from flask import Blueprint, flash, redirect, render_template, request, url_for
from pydantic import BaseModel, ValidationError
from werkzeug.wrappers import Response

from mammetry.errors import MammetryError
from mammetry.reports import wording
from mammetry.trends import measure, verdict_label
from mammetry_api.http import problems
from mammetry_api.http.context import bearer_token, signed_in
from mammetry_workers.access import NotSignedIn, Role
from mammetry_workers.errors import Unavailable
from mammetry_workers.monitoring.clock import local

Model = TypeVar("Model", bound=BaseModel)

pages = Blueprint(
    "pages", __name__, template_folder="templates", static_folder="static", static_url_path="/static"
)

ID = "int(min=1, max=2147483647)"
"""The converter for a row's id in a path."""


def filled(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value.strip() and name != "csrf_token"}


def parsed(model: type[Model], fields: Mapping[str, Any] | None = None) -> Model:
    """Some fields, by default the posted form's, as a model. An empty field counts as absent."""
    try:
        return model.model_validate(filled(request.form) if fields is None else fields)
    except ValidationError as error:
        problems.refuse_parameters(error)
        raise


def done(message: str, endpoint: str, **values: Any) -> Response:
    flash(message)
    return redirect(url_for(endpoint, **values), 303)


@pages.errorhandler(MammetryError)
def _show(error: MammetryError) -> Response:
    """Only a browser that is opening a page gets one. Scripts and programs get the problem document."""
    response: Response = problems.respond(error)
    if bearer_token() is not None or "text/html" not in request.headers.get("Accept", ""):
        return response
    if isinstance(error, NotSignedIn):
        wanted = request.full_path.rstrip("?") if request.method == "GET" else "/"
        return redirect(url_for("pages.sign_in", next=None if wanted == "/" else wanted), 303)
    response.set_data(render_template("error.html", error=error, status=response.status_code))
    response.mimetype = "text/html"
    return response


@pages.context_processor
def _everywhere() -> dict[str, Any]:
    try:
        user = signed_in()
    except (NotSignedIn, Unavailable):  # the page may be the one that says so
        user = None
    return {
        "user": user,
        "may_read": user is not None and user.may(Role.READ),
        "may_submit": user is not None and user.may(Role.SUBMIT),
        "may_change": user is not None and user.may(Role.PHYSICIST),
        "today": local().date(),
    }


def _ago(when: datetime) -> str:
    days = (local().date() - when.date()).days
    if not 0 <= days <= 60:
        return f"{when:%Y-%m-%d}"
    return f"{days} days ago" if days > 1 else f"{('today', 'yesterday')[days]} {when:%H:%M}"


def _sparkline(values: Sequence[float]) -> str:
    """A polyline in a box of 100 by 24. It spans 20% at least, so that a steady unit lies flat."""
    middle = (max(values) + min(values)) / 2
    span = max(max(values) - min(values), 0.2 * abs(middle)) or 1
    step = 100 / max(len(values) - 1, 1)
    return " ".join(
        f"{n * step:.0f},{12 - 22 * (value - middle) / span:.1f}" for n, value in enumerate(values)
    )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


for _filter in (
    wording.change,
    wording.figure,
    wording.grades,
    wording.moment,
    wording.pass_mark,
    wording.plural,
):
    pages.add_app_template_filter(_filter)
for _helper in (_ago, _counted, _sparkline, measure, verdict_label):
    pages.add_app_template_filter(_helper, _helper.__name__.lstrip("_"))
