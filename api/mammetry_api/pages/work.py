"""The pages that start and follow jobs. Their scripts call the same API as any other client."""

from typing import get_args

from flask import render_template, request

from mammetry.transport.options import Method
from mammetry_api.http.context import caller, service
from mammetry_api.http.routing import needs
from mammetry_api.pages.base import filled, pages, parsed
from mammetry_workers import jobs, phantoms
from mammetry_workers.access import Role
from mammetry_workers.monitoring import standing

_JOBS_A_PAGE = 30


@pages.get("/upload")
@needs(Role.SUBMIT)
def upload() -> str:
    known = standing.all_series(service()) if caller().may(Role.READ) else []
    return render_template(
        "upload.html",
        phantoms=[*(phantom.name for phantom in phantoms.latest(service())), *phantoms.BUILT_IN],
        protocols=sorted({series.protocol for series in known if series.protocol}),
        units=sorted({series.unit.name for series in known}),
        limit=service().settings.max_upload_bytes,
    )


@pages.get("/jobs", endpoint="jobs")
@needs(Role.READ)
def list_jobs() -> str:
    fields = filled(request.args)
    cursor = fields.pop("cursor", None)
    only = parsed(jobs.JobFilter, fields)
    return render_template(
        "jobs.html",
        page=jobs.page(service(), only, _JOBS_A_PAGE, cursor),
        only=only,
        states=get_args(jobs.State),
        analyses=get_args(jobs.Analysis),
    )


@pages.get("/phantoms", endpoint="phantoms")
@needs(Role.READ)
def list_phantoms() -> str:
    return render_template("phantoms.html", phantoms=phantoms.latest(service()))


@pages.get("/enrol")
@needs(Role.PHYSICIST)
def enrol() -> str:
    return render_template("enrol.html")


@pages.get("/search")
@needs(Role.PHYSICIST)
def search() -> str:
    return render_template("search.html", methods=get_args(Method))
