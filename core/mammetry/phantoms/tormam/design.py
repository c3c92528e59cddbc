"""The nominal contents of a TOR(MAM), read from design.toml."""

import tomllib
from importlib.resources import files
from typing import Literal, NamedTuple


class Design(NamedTuple):
    shape: Literal["point", "line", "disk"]
    sizes: list[float]
    reach: float
    spread: float
    number: int | None = None
    """Details in a group. None for particles, which are any number and graded as one."""
    length: float = 0.0


DESIGN = {
    kind: Design(**fields)
    for kind, fields in tomllib.loads(files(__package__).joinpath("design.toml").read_text("utf-8")).items()
}
