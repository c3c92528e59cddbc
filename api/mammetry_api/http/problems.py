"""Errors as RFC 9457 problem documents. This is the one place where an error gets its HTTP status."""

from http import HTTPStatus
from typing import NoReturn

import structlog
from flask import Flask, Response, request
from pydantic import Field, ValidationError
from werkzeug.exceptions import HTTPException

from mammetry.errors import FilmRejected, InvalidRequest, MammetryError
from mammetry.records import Record
from mammetry_api.http.context import service
from mammetry_api.http.files import MAX_FORM_FILES
from mammetry_workers.access import Forbidden, NotSignedIn, Throttled
from mammetry_workers.access.throttle import WINDOW_SECONDS
from mammetry_workers.errors import Conflict, NotFound, TooLarge, Unavailable

MEDIA_TYPE = "application/problem+json"

STATUSES: dict[type[MammetryError], int] = {
    NotSignedIn: 401,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    TooLarge: 413,
    InvalidRequest: 422,
    FilmRejected: 422,
    Throttled: 429,
    Unavailable: 503,
}

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": str(WINDOW_SECONDS)},
    503: {"Retry-After": "5"},
}

_log = structlog.get_logger()


class Problem(Record):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and what to do about it.")
    code: str = Field(description="A stable name for the cause.")


def install(app: Flask) -> None:
    app.register_error_handler(MammetryError, respond)
    app.register_error_handler(HTTPException, _from_flask)
    app.register_error_handler(Exception, _unexpected)


def status_of(error: MammetryError) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)


def respond(error: MammetryError) -> Response:
    return problem(status_of(error), error.message, error.code)


def problem(status: int, detail: str, code: str | None = None) -> Response:
    title = HTTPStatus(status).phrase
    code = code or ("too_large" if status == 413 else HTTPStatus(status).name.lower())
    document = Problem(title=title, status=status, detail=detail, code=code)
    return Response(document.model_dump_json(), status, _HEADERS.get(status), mimetype=MEDIA_TYPE)


def refuse_parameters(error: ValidationError) -> NoReturn:
    """Name each wrong parameter and its fault, but not its value, which could be anything."""
    sentences = []
    for fault in error.errors()[:10]:
        name = ".".join(map(str, fault["loc"]))[:60]
        cause = "There is no such parameter" if fault["type"] == "extra_forbidden" else fault["msg"]
        cause = cause.removeprefix("Value error, ").rstrip(".")
        sentences.append(f"{name}: {cause}." if name else f"{cause}.")
    raise InvalidRequest("invalid_parameters", " ".join(sentences)) from None


def _from_flask(error: HTTPException) -> Response:
    limits = f"{service().settings.max_upload_mb} MB of files, {MAX_FORM_FILES} files or 1 MB of JSON"
    detail = f"A request holds at most {limits}." if error.code == 413 else error.description
    response = problem(error.code or 500, detail or error.name)
    response.headers.extend(header for header in error.get_headers() if header[0] != "Content-Type")
    return response


def _unexpected(error: Exception) -> Response:
    _log.error("request failed", method=request.method, route=str(request.url_rule), exc_info=error)
    return problem(500, "Mammetry failed. The server's log has the details.", "internal_error")
