"""Bringing a film to the pixel size at which it is compared, and a distance map back again."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.films import Film
from mammetry.sieve import grey_levels

_ALIKE = 1.2
"""Pixel sizes within this ratio are left alone: the bands are in mm, and resampling would only blur."""

_LEVELS = 4095


@dataclass(frozen=True)
class Grid:
    """The cells in which a film is compared. They are its pixels, unless the other film's are larger."""

    film_shape: tuple[int, ...]
    shape: tuple[int, ...]
    pixel_size: float

    @classmethod
    def of(cls, film: Film, compared_pixel_size: float) -> Self:
        shape, own = film.pixels.shape, film.require_pixel_size()
        if compared_pixel_size <= _ALIKE * own:
            return cls(shape, shape, own)
        coarse = tuple(max(1, round(side * own / compared_pixel_size)) for side in shape)
        return cls(shape, coarse, compared_pixel_size)

    @property
    def coarser(self) -> bool:
        return self.shape != self.film_shape

    def levels(self, film: Film, stretch: int) -> NDArray[Any]:
        """The film's grey levels, times ``stretch``, averaged over each cell."""
        levels = grey_levels(film.pixels)
        if stretch > 1:
            levels = (levels - levels.min()) * stretch
        return cv2.resize(levels, self.shape[::-1], interpolation=cv2.INTER_AREA) if self.coarser else levels

    def cell_at(self, x: int, y: int) -> tuple[int, int]:
        rows, columns = _centres(self.film_shape, self.shape)
        return int(columns[x]), int(rows[y])

    def pixel_at(self, x: float, y: float) -> tuple[int, int]:
        """The film's pixel at the centre of a cell."""
        (height, width), (rows, columns) = self.film_shape, self.shape
        return int((2 * x + 1) * width // (2 * columns)), int((2 * y + 1) * height // (2 * rows))

    def on_cells(self, image: NDArray[Any]) -> NDArray[Any]:
        return _sample(image, self.shape)

    def on_film(self, image: NDArray[Any]) -> NDArray[Any]:
        return _sample(image, self.film_shape)


def stretch_for(film: Film) -> int:
    """A factor that gives a film about 12 bits, so that little is lost by rounding to its grey levels."""
    return max(1, _LEVELS // max(1, int(np.ptp(grey_levels(film.pixels)))))


def _centres(shape: tuple[int, ...], other: tuple[int, ...]) -> list[NDArray[np.intp]]:
    """For each row and column of one grid, the row and column of another that holds its centre."""
    return [(2 * np.arange(own) + 1) * side // (2 * own) for own, side in zip(shape, other, strict=True)]


def _sample(image: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if image.shape == shape:
        return image
    rows, columns = _centres(shape, image.shape)
    return image.take(rows, axis=0).take(columns, axis=1)
