"""The Flask app."""

from importlib import import_module

from flask import Flask, request
from werkzeug.wrappers import Response as BaseResponse

from mammetry import __version__
from mammetry_api.http import guard, metrics, openapi, problems, sessions, waiting
from mammetry_api.http.files import MAX_FORM_FILES
from mammetry_api.http.framework import App
from mammetry_workers.service import Service

ROUTE_MODULES = (
    "mammetry_api.http.submitting",
    "mammetry_api.http.jobs",
    "mammetry_api.http.films",
    "mammetry_api.http.phantoms",
    "mammetry_api.http.monitoring_series",
    "mammetry_api.http.monitoring_units",
    "mammetry_api.http.monitoring_films",
    "mammetry_api.http.access",
    "mammetry_api.http.health",
    "mammetry_api.dicom.stow",
)

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(service: Service) -> Flask:
    """The API and the pages of one open service."""
    app = App(
        __name__,
        info={
            "title": "Mammetry",
            "version": __version__,
            "description": "Phantom scoring and search by example. Not a diagnostic device.",
        },
        security_schemes={"token": {"type": "http", "scheme": "bearer"}},
        validation_error_model=problems.Problem,
        validation_error_callback=problems.refuse_parameters,
        doc_ui=False,
        static_folder=None,
    )
    app.extensions["mammetry"] = service
    app.config["MAX_CONTENT_LENGTH"] = service.settings.max_upload_bytes + 1  # the first size refused
    app.config["MAX_FORM_PARTS"] = MAX_FORM_FILES
    app.after_request(_add_security_headers)
    metrics.install(app)
    waiting.install(app, service)
    problems.install(app)
    sessions.install(app, service)
    _register(app)
    openapi.install(app)
    guard.install(app)
    return app


def _register(app: App) -> None:
    for module in ROUTE_MODULES:
        app.register_api(import_module(module).routes.blueprint)
    import_module("mammetry_api.pages").register(app)


def _add_security_headers(response: BaseResponse) -> BaseResponse:
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    if request.is_secure:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response
