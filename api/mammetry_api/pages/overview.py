"""The morning's page."""

from datetime import UTC, datetime, timedelta

from flask import render_template, request
from pydantic import NaiveDatetime
from werkzeug.wrappers import Response

from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import caller, service
from mammetry_api.http.routing import Params, needs
from mammetry_api.pages.base import done, filled, pages, parsed
from mammetry_workers import jobs
from mammetry_workers.access import Role
from mammetry_workers.monitoring import review, standing

_MOST_COUNTED = 50


class _Shown(Params):
    latest: dict[params.Id, NaiveDatetime]


@pages.get("/", endpoint="overview")
@needs(Role.READ)
def show() -> str:
    every = standing.all_series(service())
    urgent = [series for series in every if series.status in standing.NEEDS_ATTENTION]
    in_use = {series.unit.id for series in every if not series.unit.retired}
    return render_template(
        "overview.html",
        urgent=urgent,
        calm=[series for series in every if series.status in ("no_baseline", "ok")],
        retired={series.unit.id: series.unit for series in every if series.unit.retired}.values(),
        units=len(in_use),
        urgent_units=len({series.unit.id for series in urgent}),
        waiting=standing.waiting_films(service()),
        unanalysed=_unanalysed(),
        most_counted=_MOST_COUNTED,
    )


@pages.post("/sign-off")
@needs(Role.PHYSICIST)
def sign_off_all() -> Response:
    """Each series is signed only up to the film that the page showed."""
    shown = parsed(_Shown, {"latest": filled(request.form)}).latest
    signed = sum(review.sign_off_unflagged(service(), *each, by=caller().name) for each in shown.items())
    return done(f"Films signed off: {signed}.", "pages.overview")


def _unanalysed() -> dict[str, int]:
    """Only a count: a film that was not recognised as a phantom may be a patient's."""
    since = datetime.now(UTC) - timedelta(days=1)
    filters = [jobs.JobFilter(state=state, analysis="score", since=since) for state in ("rejected", "failed")]
    return {str(only.state): len(jobs.page(service(), only, _MOST_COUNTED).items) for only in filters}
