"""A search made ready, and cut into parts that can be run anywhere and in any order."""

from collections.abc import Iterable
from itertools import pairwise, zip_longest
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mammetry.errors import MammetryError
from mammetry.records import Record
from mammetry.search.area import Mask
from mammetry.search.examples import Comparison
from mammetry.search.options import MatchOptions
from mammetry.search.results import Area

_LEAST_COMPARISONS = {"bpm": 20_000, "euclidean": 20_000}
"""A part must be worth sending away. Other measures cost more a pixel."""

_WIRE = np.dtype("<f4")


class Part(Record):
    """The rows from ``top`` up to ``bottom``, which hold this many ``pixels`` to search."""

    top: int
    bottom: int
    pixels: int


class SearchPlan(Record):
    """All that a part needs besides the searched film and any mask."""

    options: MatchOptions
    comparison: Comparison
    area: Area
    pixel_size: float
    parts: tuple[Part, ...]
    schema_version: Literal[1] = 1

    @property
    def pixels(self) -> int:
        return sum(part.pixels for part in self.parts)


def split(wanted: Mask, options: MatchOptions, parts: int) -> tuple[Part, ...]:
    """Up to ``parts`` strips, with about equal numbers of wanted pixels."""
    above = np.cumsum([0, *map(np.count_nonzero, wanted)])
    least = _LEAST_COMPARISONS.get(options.method, 2_000) if options.solver == "fast" else 200
    parts = max(1, min(parts, above[-1] * len(options.at) // least))
    cuts = np.unique(np.searchsorted(above, np.linspace(0, above[-1], parts + 1))).tolist()
    return tuple(Part(top=a, bottom=b, pixels=int(above[b] - above[a])) for a, b in pairwise(cuts))


def pack(distances: NDArray[np.float32], wanted: Mask) -> bytes:
    """A part's answer: the distance of each wanted pixel, row by row."""
    return distances[wanted].astype(_WIRE, copy=False).tobytes()


def unpack(plan: SearchPlan, answers: Iterable[bytes], wanted: Mask) -> NDArray[np.float32]:
    distances = np.full(wanted.shape, np.nan, np.float32)
    for part, answer in zip_longest(plan.parts, answers):
        if part is None or answer is None or len(answer) != part.pixels * _WIRE.itemsize:
            raise mismatch()
        distances[part.top : part.bottom][rows_of(part, wanted)] = np.frombuffer(answer, _WIRE)
    return distances


def rows_of(part: Part, wanted: Mask) -> Mask:
    rows = wanted[part.top : part.bottom]
    if np.count_nonzero(rows) != part.pixels:
        raise mismatch()
    return rows


def mismatch() -> MammetryError:
    return MammetryError("parts_mismatch", "The film, the mask or the parts are not those of this plan.")
