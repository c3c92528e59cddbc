"""X-ray units, their notes and their reports."""

from flask import Response

from mammetry.records import Record
from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.files import send_bytes
from mammetry_api.http.monitoring_series import FilmList
from mammetry_api.http.routing import Routes
from mammetry_workers.access import Role
from mammetry_workers.monitoring import reports, standing, units
from mammetry_workers.monitoring.units import Unit, UnitNote

routes = Routes("units", "X-ray units, their service events and their reports")


class UnitList(Record):
    items: list[Unit]


class UnitDetail(Unit):
    notes: list[UnitNote]


@routes.get("/v1/units", Role.READ, {200: UnitList})
def listing() -> UnitList:
    """Every unit, by name."""
    return UnitList(items=units.everyone(service()))


@routes.post("/v1/units", Role.PHYSICIST, {200: Unit})
def create(body: params.NewUnit) -> Unit:
    """Add a unit whose films do not name it. Any other unit registers itself."""
    return units.create(service(), body.name, by=caller().name)


@routes.get("/v1/units/<id>", Role.READ, {200: UnitDetail})
def detail(path: params.ById) -> UnitDetail:
    """A unit, with its notes and service events, newest first."""
    return UnitDetail(**dict(units.get(service(), path.id)), notes=units.notes(service(), path.id))


@routes.patch("/v1/units/<id>", Role.PHYSICIST, {200: Unit})
def change(path: params.ById, body: params.UnitChange) -> Unit:
    """Rename or retire a unit."""
    return units.change(service(), path.id, name=body.name, retired=body.retired, by=caller().name)


@routes.post("/v1/units/<id>/notes", Role.PHYSICIST, {200: UnitDetail})
def add_note(path: params.ById, body: params.NewUnitNote) -> UnitDetail:
    """Add a note or a service event."""
    units.add_note(service(), path.id, body.text, body.event_at, by=caller().name)
    return detail(path)


@routes.get("/v1/units/<id>/report.pdf", Role.READ, {200: "application/pdf"})
def report(path: params.ById, query: params.During) -> Response:
    """A unit's record over a period."""
    pdf = reports.unit_report(service(), path.id, query.period)
    audit("unit.report", str(path.id), "pdf")
    return send_bytes(pdf, f"unit-{path.id}.pdf", download=True)


@routes.get("/v1/units/<id>/report.csv", Role.READ, {200: "text/csv"})
def table(path: params.ById, query: params.During) -> Response:
    """A unit's films over a period, one a row."""
    csv = reports.unit_table(service(), path.id, query.period)
    audit("unit.report", str(path.id), "csv")
    return send_bytes(csv, f"unit-{path.id}.csv")


@routes.get("/v1/unassigned", Role.READ, {200: FilmList})
def unassigned() -> FilmList:
    """The latest scored films that wait to be assigned to a unit."""
    return FilmList(items=standing.waiting_films(service()))
