"""What a search finds."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mammetry.films import Film
from mammetry.records import Record
from mammetry.search.options import MatchOptions

ALGORITHM_VERSION = "1"
"""Changes whenever the same film and options could give another result."""

Area = Literal["breast", "film", "mask"]


class Match(Record):
    """A pixel that is nearer to the examples than the pixels around it."""

    x: int
    y: int
    distance: float


class Cluster(Record):
    """A place where good matches gather. Its radius is in pixels, and a higher score is better."""

    x: int
    y: int
    radius: int
    score: float
    matches: int


class MatchResult(Record):
    """A search's findings, best first, in the pixels of the searched film."""

    status: Literal["matched"] = "matched"
    matches: tuple[Match, ...]
    clusters: tuple[Cluster, ...]
    width: int
    height: int
    pixel_size: float
    area: Area
    """What was searched, within any region: the breast, the whole film, or the caller's mask."""
    searched_pixels: int
    scales: tuple[float, float]
    """The least and greatest size that was compared, in mm."""
    example_size: float
    """How large the examples' structures are, in mm. It sets the size of matches and clusters."""
    compared_pixel_size: float
    """The larger of the two films' pixel sizes, to which the other film was averaged down."""
    gain: float
    """How many grey levels of the searched film stand for one of the examples' film."""
    parameters: MatchOptions
    algorithm_version: str = ALGORITHM_VERSION
    schema_version: Literal[1] = 1


@dataclass(frozen=True, eq=False)
class Search:
    """A finished search: its result, with the film that was searched and the distance of every pixel."""

    result: MatchResult
    distances: NDArray[np.float32] = field(repr=False)
    """Indexed [y, x] like the film. NaN where it was not searched."""
    film: Film = field(repr=False)

    @property
    def matches(self) -> tuple[Match, ...]:
        return self.result.matches

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return self.result.clusters

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict()
