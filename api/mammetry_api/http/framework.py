"""The few places where Flask and flask-openapi are made to differ from their defaults."""

from contextlib import ExitStack
from functools import cached_property
from typing import IO, Any

import pydantic_core
from flask import Request, Response
from flask.json.provider import DefaultJSONProvider
from flask_openapi.blueprint import APIBlueprint
from flask_openapi.openapi import OpenAPI
from pydantic import BaseModel

from mammetry.errors import InvalidRequest
from mammetry_workers.errors import Unavailable

NO_ROOM = "The server has no room for the upload."


class _Request(Request):
    def get_json(self, *args: Any, **kwargs: Any) -> Any:
        """The body as JSON, whatever its Content-Type. It is held in memory, so its limit is low."""
        self.max_content_length = 2**20
        try:
            return pydantic_core.from_json(self.get_data() or b"{}", allow_inf_nan=False)
        except ValueError as error:
            raise InvalidRequest("invalid_json", f"The body is not JSON: {error}.") from None

    def close(self) -> None:
        super().close()
        self._spooled.close()

    @cached_property
    def _spooled(self) -> ExitStack:
        """A form's temporary files. Werkzeug closes them only if it reads the form to its end."""
        return ExitStack()

    def _get_file_stream(self, *args: Any, **kwargs: Any) -> IO[bytes]:
        return self._spooled.enter_context(super()._get_file_stream(*args, **kwargs))

    def _load_form_data(self) -> None:
        try:
            super()._load_form_data()
        except OSError as error:
            raise Unavailable("service_unavailable", NO_ROOM) from error


class _OrderedJSON(DefaultJSONProvider):
    sort_keys = False


class App(OpenAPI):
    request_class = _Request
    json_provider_class = _OrderedJSON

    def make_response(self, rv: Any) -> Response:
        """A pydantic model becomes JSON."""
        body, *rest = rv if isinstance(rv, tuple) else (rv,)
        if isinstance(body, BaseModel):
            body = Response(body.model_dump_json(by_alias=True), mimetype="application/json")
        return super().make_response((body, *rest) if rest else body)

    def register_api(self, api: APIBlueprint, **options: Any) -> None:
        """Two groups of routes may document different methods of one path."""
        earlier = dict(self.paths)
        super().register_api(api, **options)
        for path in earlier.keys() & api.paths.keys():
            methods = {method: operation for method, operation in earlier[path] if operation is not None}
            self.paths[path] = self.paths[path].model_copy(update=methods)
