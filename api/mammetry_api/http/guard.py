"""The check that every request passes before its view, and before its body is read."""

from flask import Flask, current_app, request
from flask_wtf.csrf import validate_csrf
from wtforms import ValidationError

from mammetry_api.http.context import audit, bearer_token, caller
from mammetry_api.http.routing import PUBLIC
from mammetry_workers.access import Forbidden, Role


def install(app: Flask) -> None:
    """Guard the app's routes. One that states no role stops the app from starting."""
    for endpoint in app.view_functions:
        roles_of(app, endpoint)
    app.before_request(_check)


def roles_of(app: Flask, endpoint: str) -> tuple[Role, ...]:
    if endpoint.rpartition(".")[2] == "static":
        return PUBLIC
    roles: tuple[Role, ...] | None = getattr(app.view_functions[endpoint], "roles", None)
    if roles is None:
        raise RuntimeError(f"The route {endpoint} states no role. Mark it with @needs(...) or @public.")
    return roles


def _check() -> None:
    if request.endpoint is None:
        return  # no such route, as Flask is about to say
    roles = roles_of(current_app, request.endpoint)
    if roles:
        try:
            caller().require(*roles)
        except Forbidden:
            audit("access.refuse", f"{request.method} {request.url_rule}")
            raise
    if request.method not in {"GET", "HEAD", "OPTIONS"} and not (roles and bearer_token()):
        _check_csrf()


def _check_csrf() -> None:
    try:
        validate_csrf(request.headers.get("X-CSRFToken") or request.form.get("csrf_token"))
    except ValidationError:
        raise Forbidden("stale_page", "This page has expired. Reload it and try again.") from None
