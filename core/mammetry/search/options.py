"""The options of a search, which the library, the command line and the service share."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from mammetry.errors import InvalidRequest
from mammetry.films.film import check_pixel_size
from mammetry.records import Record
from mammetry.sieve.options import BANDS, Filter, Polarity
from mammetry.transport.options import Method, Solver, check_options

MAX_EXAMPLES = 100
MAX_MATCHES = 10_000


def _numbers(value: Any) -> Any:
    """Split text such as "570,872", and unwrap an array."""
    if isinstance(value, str):
        return re.split(r"\s*,\s*|\s+", value.strip(" ()[]"))
    return value.tolist() if hasattr(value, "tolist") else value


def _points(value: Any) -> Any:
    """Let one point stand for a list of one."""
    if isinstance(value, str):
        return [value]
    value = _numbers(value)
    return [value] if isinstance(value, list | tuple) and value and _is_number(value[0]) else value


def _is_number(value: Any) -> bool:
    return isinstance(_numbers(value), int | float)


_Text = BeforeValidator(_numbers)
Point = Annotated[tuple[NonNegativeInt, NonNegativeInt], _Text]

_FORMS = {
    "at": f"1 to {MAX_EXAMPLES} points X,Y in whole pixels, such as 570,872",
    "region": "X,Y,W,H in whole pixels, such as 490,760,200,200",
    "scales": "the least and the greatest size in mm, such as 0,1.4",
}


class MatchOptions(Record):
    """What to look for, where and how. Places are x = column, y = row, from the top left of the film."""

    at: Annotated[tuple[Point, ...], BeforeValidator(_points)] = Field(
        min_length=1, max_length=MAX_EXAMPLES, description="The example pixels, each X,Y."
    )
    region: Annotated[tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt], _Text] | None = Field(
        None, description="Search only X,Y,W,H."
    )
    pixel_size: float | None = Field(None, description="The side of a pixel in mm, in place of the header's.")
    in_pixel_size: float | None = Field(None, description="The same for the searched film, if it is another.")
    method: Method = Field("bpm", description="The measure of distance between signatures.")
    fraction: float | None = Field(None, description="How much of the example the method partial matches.")
    solver: Solver = Field("fast", description="All give the same distances.")
    rotations: bool = Field(True, description="Match the examples at every orientation.")
    scales: Annotated[tuple[NonNegativeFloat, NonNegativeFloat], _Text] | None = Field(
        None, description="The least and greatest size to compare, in mm. By default it suits the examples."
    )
    polarity: Polarity = Field("bright", description="Look for bright structures or dark ones.")
    filter: Filter = Field("M", description="The sieve's filter.")
    whole_film: bool = Field(False, description="Search air, labels and borders as well as the breast.")
    top: int = Field(50, ge=1, le=MAX_MATCHES, description="How many matches to list.")
    separation: float | None = Field(
        None,
        ge=0,
        le=100,
        description="The least gap between matches, in mm. By default it suits the examples.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_pixel_size(self.pixel_size)
        check_pixel_size(self.in_pixel_size)
        check_options(self.method, self.solver, self.fraction)
        if self.scales and not self.scales[0] < min(self.scales[1], BANDS[-1]):
            raise ValueError(f"The scales go from a size under {BANDS[-1]:g} mm to a greater, such as 0,1.4.")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Options from values or text. Raises InvalidRequest, naming the first that is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, InvalidRequest):
            raise cause
        name = str(problem["loc"][0]) if problem["loc"] else ""
        if cause is not None:
            message = str(cause)
        elif name in _FORMS:
            message = f"The option {name} takes {_FORMS[name]}."
        elif problem["type"] == "extra_forbidden":
            message = f"A search has no option {name[:40]!r}. It has {', '.join(cls.model_fields)}."
        else:
            message = f"The option {name} is wrong: {problem['msg'].removeprefix('Input ')}."
        raise InvalidRequest("invalid_option", message)
