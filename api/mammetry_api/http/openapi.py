"""The OpenAPI document, and a page that shows it with no outside assets."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, current_app, send_from_directory
from flask_openapi.openapi import OpenAPI

from mammetry_api.http.problems import MEDIA_TYPE
from mammetry_api.http.routing import public

_HERE = Path(__file__).parent / "static"
_SWAGGER = str(files("flask_openapi_swagger") / "templates" / "swagger")

blueprint = Blueprint("docs", __name__, static_folder=_SWAGGER, static_url_path="/docs/swagger")


@blueprint.get("/docs")
@public
def page() -> Response:
    return send_from_directory(_HERE, "docs.html")


@blueprint.get("/docs/docs.js")
@public
def script() -> Response:
    return send_from_directory(_HERE, "docs.js")


@blueprint.get("/openapi.json")
@public
def document() -> dict[str, Any]:
    described: dict[str, Any] = current_app.extensions["mammetry.openapi"]
    return described


def install(app: OpenAPI) -> None:
    """Describe the routes that the app has by now."""
    app.openapi_version = "3.1.0"
    described = app.api_doc
    problem = {
        "description": "A problem document",
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for path in described["paths"].values():
        for operation in path.values():
            del operation["responses"]["422"]  # flask-openapi's own format, which we do not send
            operation["responses"]["default"] = problem
            for parameter in operation.get("parameters", []):
                parameter["schema"] = _without_null(parameter["schema"])
    for schema in described["components"]["schemas"].values():
        schema.pop("$defs", None)  # each is a component too
    app.extensions["mammetry.openapi"] = described
    app.register_blueprint(blueprint)


def _without_null(schema: dict[str, Any]) -> dict[str, Any]:
    """A parameter can be left out, but cannot be null."""
    match schema:
        case {"anyOf": [dict(kind), {"type": "null"}], **rest}:
            return rest | kind
    return schema
