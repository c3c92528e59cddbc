"""Routes for probes and for Prometheus. They need no token, so they give only states and counts."""

from typing import Literal

import structlog
from flask import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from mammetry.records import Record
from mammetry_api.http import metrics
from mammetry_api.http.context import service
from mammetry_api.http.routing import PUBLIC, Routes
from mammetry_workers.errors import Unavailable

routes = Routes("health", "Health, readiness and metrics")

_log = structlog.get_logger()


class Health(Record):
    status: Literal["ok"] = "ok"


class Readiness(Record):
    status: Literal["ok", "degraded"]
    checks: dict[str, Literal["ok", "down"]]


@routes.get("/healthz", PUBLIC, {200: Health})
def alive() -> Health:
    """Say that this process answers. It looks at nothing else."""
    return Health()


@routes.get("/readyz", PUBLIC, {200: Readiness})
def ready() -> Readiness:
    """Say whether films can be taken now.

    With the database or the store down, the answer is 503. With only the broker down it is 200 and
    `degraded`, because films are still taken, and wait in the job table.
    """
    if service().stopping.is_set():
        raise Unavailable("not_ready", "The server is shutting down.")
    faults = service().check()
    if down := {name: fault for name, fault in faults.items() if fault}:
        _log.warning("dependency down", **down)
    if vital := [name for name in down if name != "broker"]:
        raise Unavailable("not_ready", f"Down: {' and '.join(vital)}. `mammetry doctor` says why.")
    return Readiness(
        status="degraded" if down else "ok",
        checks={name: "down" if name in down else "ok" for name in faults},
    )


@routes.get("/metrics", PUBLIC, {200: "text/plain"})
def prometheus() -> Response:
    """Give queue depths and ages, durations and failures, in Prometheus's text format."""
    return Response(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)
