"""Pictures for the viewer.

Readers may see a film only once it has been scored as a phantom. Any other film may be a patient's, and is
for those who may fetch the original.
"""

from typing import Annotated

from flask import Response, request
from pydantic import Field

from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.routing import Params, needs
from mammetry_api.pages.base import pages, parsed
from mammetry_workers.access import Role
from mammetry_workers.monitoring import viewing

_SOURCE = "/view/<any(jobs, films):source>/<name>"
_Place = Annotated[int, Field(ge=-(10**6), le=10**6)]


class _Window(Params):
    low: float
    high: float


class _Region(Params):
    x: _Place
    y: _Place
    width: _Place
    height: _Place


def _film_id(source: str, name: str) -> str:
    if source == "jobs":
        return viewing.scored_film(service(), name)
    caller().require(Role.PHYSICIST)
    return name


@pages.get(_SOURCE)
@needs(Role.READ)
def describe_view(source: str, name: str) -> dict[str, object]:
    film_id = _film_id(source, name)
    description = viewing.describe(service(), film_id, name if source == "jobs" else None)
    audit("film.view", film_id)
    return description


@pages.get(f"{_SOURCE}/window")
@needs(Role.READ)
def region_window(source: str, name: str) -> list[float]:
    region = parsed(_Region, request.args.to_dict())
    return list(viewing.view(service(), _film_id(source, name)).window(**dict(region)))


@pages.get(f"{_SOURCE}/<int:level>/<int:column>/<int:row>.png")
@needs(Role.READ)
def tile(source: str, name: str, level: int, column: int, row: int) -> Response:
    window = parsed(_Window, request.args.to_dict())
    view = viewing.view(service(), _film_id(source, name))
    return Response(view.tile(level, column, row, (window.low, window.high)), mimetype="image/png")


@pages.get("/view/jobs/<job_id>/groups/<kind>/<group>.png")
@needs(Role.READ)
def close_up(job_id: str, kind: str, group: str) -> Response:
    like = request.args.get("like", job_id)
    return Response(viewing.close_up(service(), job_id, kind, group, like), mimetype="image/png")
