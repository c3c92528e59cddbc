"""Routes about access: who is calling, and the audit log."""

from typing import Annotated

from pydantic import Field

from mammetry_api.http.context import caller, service
from mammetry_api.http.routing import Moment, Params, Routes
from mammetry_workers.access import Caller, Role, audit
from mammetry_workers.access.audit import AuditPage

routes = Routes("access", "Callers and the audit log")


class AuditQuery(Params):
    actor: str | None = None
    action: str | None = None
    subject: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 50
    cursor: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    """The `next` of the page before."""


@routes.get("/v1/me", (Role.SUBMIT, Role.READ), {200: Caller})
def me() -> Caller:
    """Show the caller's name and role."""
    return caller()


@routes.get("/v1/audit", Role.ADMIN, {200: AuditPage})
def audit_log(query: AuditQuery) -> AuditPage:
    """List who sent, read, changed or deleted what, newest first."""
    return audit.page(service(), **dict(query))
