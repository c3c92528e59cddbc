"""The examples' signatures, made comparable with the searched film's, and the scales that suit them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.errors import InvalidRequest
from mammetry.films import Film
from mammetry.records import Record
from mammetry.regions import Region
from mammetry.search.breast import Tissue
from mammetry.search.options import MatchOptions
from mammetry.search.resampling import Grid, stretch_for
from mammetry.sieve import BANDS, FilmSieve

_FEWEST_BANDS = 3
_BULK = 0.8
"""An example's size is the scale by which the sieve has removed this share of it."""


class Comparison(Record):
    """The examples as a searched film's signatures are compared with them."""

    signatures: tuple[tuple[tuple[float, ...], ...], ...]
    """(examples, bands, orientations), in the searched film's stretched grey levels."""
    first_band: int
    last_band: int
    size: float
    pixel_size: float
    gain: float
    stretch: int

    @property
    def scales(self) -> tuple[float, float]:
        return (0, *BANDS)[self.first_band], BANDS[self.last_band]

    def sieve(self, target: Film, options: MatchOptions) -> FilmSieve:
        """Its signatures start at the finest band, so drop those before ``first_band``."""
        return _sieve(target, Grid.of(target, self.pixel_size), self.stretch, self.last_band, options)

    def signatures_at(
        self, target: Film, points: Iterable[tuple[int, int]], options: MatchOptions
    ) -> NDArray[np.float64]:
        grid = Grid.of(target, self.pixel_size)
        return _signatures_at(self.sieve(target, options), grid, points)[:, self.first_band :]


def compare(film: Film, target: Film, options: MatchOptions) -> Comparison:
    """Take the examples from ``film``, at the larger pixel size of the two and on ``target``'s grey scale."""
    pixel_size = max(film.require_pixel_size(), target.require_pixel_size())
    gain = 1.0 if target is film else _gain(film, target)
    alike = gain == 1 and film.pixel_size == target.pixel_size
    own_stretch, stretch = (1, 1) if alike else (stretch_for(film), stretch_for(target))

    grid = Grid.of(film, pixel_size)
    examples = _signatures_at(_sieve(film, grid, own_stretch, len(BANDS) - 1, options), grid, options.at)
    first, last = _bands_within(*options.scales) if options.scales else (0, len(BANDS) - 1)
    _check_not_empty(examples[:, first : last + 1], options)
    largest = _largest_band(examples, first, last)
    last = last if options.scales else largest

    examples = examples[:, first : last + 1] * (gain * stretch / own_stretch)
    if not alike and examples.max() > 50:  # whole numbers are matched several times as fast
        examples = np.rint(examples)
    return Comparison(
        signatures=examples.tolist(),
        first_band=first,
        last_band=last,
        size=BANDS[largest],
        pixel_size=pixel_size,
        gain=gain,
        stretch=stretch,
    )


def _gain(film: Film, target: Film) -> float:
    own, other = Tissue(film).contrast(), Tissue(target).contrast()
    return float(f"{other / own:.4g}") if own and other else 1.0


def _sieve(film: Film, grid: Grid, stretch: int, last_band: int, options: MatchOptions) -> FilmSieve:
    levels, bands = grid.levels(film, stretch), BANDS[: last_band + 1]
    return FilmSieve(levels, grid.pixel_size, bands, polarity=options.polarity, filter=options.filter)


def _signatures_at(sieve: FilmSieve, grid: Grid, points: Iterable[tuple[int, int]]) -> NDArray[np.float64]:
    height, width = grid.film_shape
    found = []
    for x, y in points:
        if not (0 <= x < width and 0 <= y < height):
            raise InvalidRequest(
                "outside_film",
                f"The point {x},{y} is outside the film, which is {width} pixels wide and {height} high. "
                "X is the column and Y the row, from 0 at the top left.",
            )
        found.append(sieve.signatures(Region(*grid.cell_at(x, y), 1, 1))[0, 0].copy())
    return np.array(found, np.float64)


def _bands_within(least: float, most: float) -> tuple[int, int]:
    """The first and the last band that hold some size between the two."""
    return int(np.searchsorted(BANDS, least, "right")), int(np.searchsorted(BANDS[:-1], most, "left"))


def _check_not_empty(examples: NDArray[Any], options: MatchOptions) -> None:
    """An empty signature is identical to every flat place, which is never what was meant."""
    within = " at these scales" if options.scales else ""
    for (x, y), example in zip(options.at, examples, strict=True):
        if not example.any():
            raise InvalidRequest(
                "empty_example",
                f"There is no {options.polarity} structure at {x},{y}{within}. Choose the centre of one "
                "(X is the column and Y the row, from the top left), or the other polarity.",
            )


def _largest_band(examples: NDArray[np.float64], first: int, last: int) -> int:
    """The band by which the bulk of every example has gone.

    The contrast of plain tissue grows about as the root of the scale. Dividing by that keeps a speck on a
    ridge of tissue from being taken for the ridge.
    """
    kept = np.s_[first : last + 1]
    removed = np.cumsum(examples[:, kept].sum(axis=2) / np.sqrt(BANDS[kept]), axis=1)
    bulk = first + int(np.argmax(removed >= _BULK * removed[:, -1:], axis=1).max())
    return min(max(bulk, _FEWEST_BANDS - 1), last)
