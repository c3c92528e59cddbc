"""The names of the measures and solvers, and which combinations make sense."""

from numbers import Real
from typing import Literal, get_args

from mammetry.errors import InvalidRequest

Method = Literal["bpm", "partial", "normalised", "unnormalised", "euclidean"]
Solver = Literal["fast", "network-simplex", "pulp"]

METHODS: tuple[Method, ...] = get_args(Method)
SOLVERS: tuple[Solver, ...] = get_args(Solver)

MAX_GENERAL_PIXELS: dict[Solver, int] = {"network-simplex": 40_000, "pulp": 1_000}
"""The most comparisons (pixels times examples) that each general solver takes on: a few minutes' work."""


def check_options(method: str, solver: str, fraction: float | None, rotations: bool = True) -> None:
    if rotations not in (True, False):
        raise InvalidRequest("invalid_option", f"rotations is True or False, not {rotations!r}.")
    for name, value, choices in (("method", method, METHODS), ("solver", solver, SOLVERS)):
        if value not in choices:
            raise InvalidRequest(
                "invalid_option", f"The {name} is one of {', '.join(choices)}, not {value!r}."
            )
    if method != "partial":
        if fraction is not None:
            raise InvalidRequest("invalid_option", f"A fraction goes with the method partial, not {method}.")
    elif not (isinstance(fraction, Real) and 0 <= fraction <= 1):
        raise InvalidRequest(
            "invalid_option",
            "The method partial needs a fraction from 0 to 1: how much of the example to match.",
        )
