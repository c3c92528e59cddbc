"""A unit's charts, and the page where its baselines and limits are chosen."""

from datetime import timedelta
from typing import Literal

from flask import redirect, render_template, request, url_for
from pydantic import Field
from werkzeug.wrappers import Response

from mammetry.trends import MEASURES
from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import caller, service
from mammetry_api.http.routing import needs
from mammetry_api.pages.base import ID, done, filled, pages, parsed
from mammetry_workers.access import Role
from mammetry_workers.monitoring import choices, history, review, standards, standing, units
from mammetry_workers.monitoring.history import Period

_SPANS = {"quarter": 92, "year": 366, "all": None}
_FILMS_A_PAGE = 15
_CANDIDATES = 60
_GOOD_BASELINE = 10


class _View(params.SeriesQuery):
    series: params.Id | None = None
    span: Literal["quarter", "year", "all"] = "year"
    page: int = Field(1, ge=1, le=10**6)


@pages.get(f"/units/<{ID}:unit_id>", endpoint="unit")
@needs(Role.READ)
def show(unit_id: int) -> str:
    view = parsed(_View, {name: value for name, value in request.args.items() if name in _View.model_fields})
    unit, every = units.get(service(), unit_id), standing.all_series(service(), unit_id)
    every = [series for series in every if series.latest]
    series = next((each for each in every if each.id == view.series), next(iter(every), None))
    shown = {"unit": unit, "every": sorted(every, key=lambda each: each.id), "series": series, "view": view}
    if series and series.latest:
        days, last = _SPANS[view.span], series.latest.taken_at.date()
        offset = (view.page - 1) * _FILMS_A_PAGE
        shown |= {
            "since": last - timedelta(days) if days else None,
            "films": history.films(service(), series.id, Period(), limit=_FILMS_A_PAGE, offset=offset),
            "more": series.films > offset + _FILMS_A_PAGE,
            "alarms": history.films(service(), series.id, Period(), limit=_FILMS_A_PAGE, flagged_only=True),
            "baseline": standards.of(service(), series.id).baseline,
        }
    return render_template("unit.html", notes=units.notes(service(), unit_id), **shown)


@pages.get(f"/series/<{ID}:series_id>", endpoint="series")
@needs(Role.READ)
def open_series(series_id: int) -> Response:
    unit = standing.one_series(service(), series_id).unit
    return redirect(url_for("pages.unit", unit_id=unit.id, series=series_id))


@pages.get(f"/units/<{ID}:unit_id>/report")
@needs(Role.READ)
def unit_report(unit_id: int) -> Response:
    """A form sends its empty fields, which the API would refuse."""
    asked = filled(request.args)
    kind = "csv" if asked.pop("format", None) == "csv" else "pdf"
    period = parsed(params.During, asked).period
    endpoint = "units.table" if kind == "csv" else "units.report"
    return redirect(url_for(endpoint, id=unit_id, since=period.since, until=period.until))


@pages.post(f"/units/<{ID}:unit_id>")
@needs(Role.PHYSICIST)
def change_unit(unit_id: int) -> Response:
    change = parsed(params.UnitChange)
    units.change(service(), unit_id, name=change.name, retired=bool(change.retired), by=caller().name)
    return done("The unit was changed.", "pages.unit", unit_id=unit_id)


@pages.post(f"/units/<{ID}:unit_id>/notes")
@needs(Role.PHYSICIST)
def note_unit(unit_id: int) -> Response:
    note = parsed(params.NewUnitNote)
    units.add_note(service(), unit_id, note.text, note.event_at, by=caller().name)
    return done(
        "The entry was added.", "pages.unit", unit_id=unit_id, series=request.args.get("series", type=int)
    )


@pages.post(f"/series/<{ID}:series_id>/sign-off")
@needs(Role.PHYSICIST)
def sign_off_series(series_id: int) -> Response:
    signed = review.sign_off_unflagged(
        service(), series_id, parsed(params.SeriesSignOff).until, by=caller().name
    )
    return done(f"Films signed off: {signed}.", "pages.series", series_id=series_id)


@pages.get(f"/series/<{ID}:series_id>/standards", endpoint="standards")
@needs(Role.READ)
def show_standards(series_id: int) -> str:
    series, held_to = standing.one_series(service(), series_id), standards.of(service(), series_id)
    during = parsed(params.During, filled(request.args))
    films = history.films(service(), series_id, during.period, limit=_CANDIDATES)
    sound = [film.point for film in films if film.judgement.verdict in ("ok", "no_baseline")]
    return render_template(
        "standards.html",
        series=series,
        during=during,
        films=films,
        ticked=held_to.baseline.points if held_to.baseline else sound[:_GOOD_BASELINE],
        held_to=held_to,
        measures=MEASURES.values(),
    )


@pages.post(f"/series/<{ID}:series_id>/baseline")
@needs(Role.PHYSICIST)
def choose_baseline(series_id: int) -> Response:
    chosen = parsed(params.NewBaseline, {**filled(request.form), "points": request.form.getlist("points")})
    choices.set_baseline(service(), series_id, chosen.points, chosen.reason, by=caller().name)
    return done("The baseline was set.", "pages.series", series_id=series_id)


@pages.post(f"/series/<{ID}:series_id>/limits")
@needs(Role.PHYSICIST)
def choose_limits(series_id: int) -> Response:
    fields = filled(request.form)
    reason = fields.pop("reason", "")
    tolerances = {name: fields.pop(name) for name in MEASURES if name in fields}
    limits = {"overdue_after_days": None, **fields, "tolerances": tolerances}
    chosen = parsed(params.NewLimits, {"limits": limits, "reason": reason})
    choices.set_limits(service(), series_id, chosen.limits, chosen.reason, by=caller().name)
    return done("The limits apply to films that arrive from now on.", "pages.standards", series_id=series_id)
