"""Routes that add and list the site's phantoms."""

from flask import Response
from pydantic import Field

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.files import ONE_FILE, SEVERAL, form_files, one_file, read_small, send_bytes
from mammetry_api.http.jobs import Accepted, accepted
from mammetry_api.http.routing import BINARY, Params, Routes, form
from mammetry_workers import jobs, phantoms
from mammetry_workers.access import Role
from mammetry_workers.errors import NotFound
from mammetry_workers.jobs.records import Label, PixelSize

routes = Routes("phantoms", "The site's enrolled phantoms")


class PhantomPath(Params):
    name: Label


class EnrolQuery(Params):
    name: Label
    """What `phantom` will call it. A name that is in use gets a new version."""
    kind: Label = "tormam"
    """tormam or acr-small."""
    pixel_size: PixelSize | None = None
    film: list[str] = Field(default_factory=list)
    """The ids of stored films, which come before any uploads."""


class Phantoms(Record):
    items: list[phantoms.StoredPhantom]


@routes.get("/v1/phantoms", (Role.SUBMIT, Role.READ), {200: Phantoms})
def listing() -> Phantoms:
    """List the newest version of each enrolled phantom. The built-in acr-dm and flat need no enrolment."""
    return Phantoms(items=phantoms.latest(service()))


@routes.post("/v1/phantoms", Role.PHYSICIST, {202: jobs.Job}, accepts=form(films=SEVERAL, regions=BINARY))
def enrol(query: EnrolQuery) -> Accepted:
    """Enrol a phantom from its films and a CSV of rough clicks on the first.

    The CSV has the columns kind, group, x and y. Without one, the groups are found unaided. The phantom is
    there once the job has succeeded.
    """
    tables = form_files("regions")
    uploads = [jobs.Upload(file) for file in form_files() if file not in tables]
    films: list[jobs.Upload | str] = [*query.film, *uploads]
    if not films or len(tables) > 1:
        raise InvalidRequest("no_films", "Send a form with the files `films`, and one CSV as `regions`.")
    try:
        regions = read_small(tables[0], "CSV", 64).decode("utf-8-sig") if tables else None
    except UnicodeDecodeError:
        raise InvalidRequest("invalid_table", "The CSV is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    request = jobs.EnrolRequest(
        name=query.name, kind=query.kind, regions=regions, pixel_size=query.pixel_size
    )
    job = jobs.submit(service(), films[0], request, others=films[1:], submitted_by=caller().name).job
    audit("phantom.enrol", query.name, f"as job {job.id}")
    return accepted(job)


@routes.put("/v1/phantoms/<name>", Role.PHYSICIST, {200: phantoms.StoredPhantom}, accepts=ONE_FILE)
def add(path: PhantomPath) -> phantoms.StoredPhantom:
    """Add the phantom.json that `mammetry enrol` wrote, or a TOML definition of a phantom."""
    content = read_small(one_file(), "phantom", 16 * 1024)
    stored = phantoms.add(service(), path.name, content, added_by=caller().name)
    audit("phantom.add", stored.name, f"version {stored.version}")
    return stored


@routes.get("/v1/phantoms/<name>", Role.READ, {200: "application/json"})
def download(path: PhantomPath) -> Response:
    """Fetch a phantom's phantom.json, for the command line. NAME@2 asks for an earlier version."""
    phantoms.versions(service(), path.name.partition("@")[0])
    phantom = phantoms.load(service(), path.name)
    if not hasattr(phantom, "to_bytes"):
        raise NotFound("not_enrolled", "That phantom is a TOML definition, and has no phantom.json.")
    audit("phantom.read", path.name)
    return send_bytes(phantom.to_bytes(), "phantom.json", download=True)


@routes.get("/v1/phantoms/<name>/versions", Role.READ, {200: Phantoms})
def versions(path: PhantomPath) -> Phantoms:
    """List every version of a phantom."""
    return Phantoms(items=phantoms.versions(service(), path.name))
