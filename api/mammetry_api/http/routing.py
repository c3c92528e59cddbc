"""Declaring a route: its role, parameters and responses, which also make the OpenAPI document."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from typing import Annotated, Any, TypeVar

from flask import has_request_context, request
from flask_openapi.blueprint import APIBlueprint
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from mammetry.records import Record
from mammetry_workers.access import Role

View = TypeVar("View", bound=Callable[..., Any])
Responses = Mapping[int, type[BaseModel] | str | None]

PUBLIC: tuple[Role, ...] = ()
BINARY = {"type": "string", "format": "binary"}


def _in_utc(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 9000:
        raise ValueError("the year is out of range")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]
"""A date or time, taken as UTC if it names no zone."""


class Params(Record):
    """The base of a view's ``path``, ``query`` and ``body`` arguments."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    @classmethod
    @cache  # flask-openapi asks on every request
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:  # type: ignore[override]
        return super().model_json_schema(*args, **kwargs)

    @model_validator(mode="before")
    @classmethod
    def _one_value_each(cls, given: Any) -> Any:
        """flask-openapi would take the first of two values, and say nothing."""
        if has_request_context() and isinstance(given, dict):
            for name, values in request.args.lists():
                if len(set(values)) > 1 and isinstance(given.get(name), str):
                    raise ValueError(f"{name[:40]} is given more than once")
        return given


def needs(*roles: Role) -> Callable[[View], View]:
    """Let in callers who may do what any one of these roles may."""

    def mark(view: View) -> View:
        vars(view)["roles"] = roles
        return view

    return mark


def public(view: View) -> View:
    """Let in anyone."""
    return needs(*PUBLIC)(view)


def form(**files: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """A form of files, as a route's ``accepts``."""
    return {"multipart/form-data": {"type": "object", "properties": files}}


class Routes:
    """A group of API routes. A view returns a pydantic model, or anything that Flask takes."""

    def __init__(self, name: str, description: str) -> None:
        self.blueprint = APIBlueprint(name, __name__, abp_tags=[{"name": name, "description": description}])
        self.get = partial(self._route, "get")
        self.post = partial(self._route, "post")
        self.put = partial(self._route, "put")
        self.patch = partial(self._route, "patch")
        self.delete = partial(self._route, "delete")

    def _route(
        self,
        method: str,
        rule: str,
        role: Role | tuple[Role, ...],
        responses: Responses,
        *,
        accepts: Sequence[str] | Mapping[str, Mapping[str, Any]] = (),
    ) -> Callable[[View], View]:
        """``responses`` gives each status a model, a media type, or None for no body.

        ``accepts`` documents a body that the view reads itself: media types, with or without their schemas.
        """
        roles = (role,) if isinstance(role, Role) else role
        documented: dict[str, Any] = {
            "responses": {
                status: {"content": {body: {}}} if isinstance(body, str) else body
                for status, body in responses.items()
            },
            "security": [{"token": []}] if roles else None,
        }
        if accepts:
            schemas = accepts if isinstance(accepts, Mapping) else dict.fromkeys(accepts, BINARY)
            documented["request_body"] = {"content": {kind: {"schema": s} for kind, s in schemas.items()}}

        def add(view: View) -> View:
            _, _, details = (inspect.getdoc(view) or "").partition("\n")
            who = f"Role: {' or '.join(roles)}." if roles else "Needs no token."
            register = getattr(self.blueprint, method)(
                rule,
                operation_id=f"{self.blueprint.name}_{view.__name__}",
                description=f"{details}\n\n{who}".strip(),
                **documented,
            )
            register(needs(*roles)(view))
            return view

        return add
