"""A film as a zooming viewer wants it: windowed tiles at every scale, and upright close-ups of its groups."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.errors import InvalidRequest
from mammetry.films import Film
from mammetry.phantoms.result import GroupScore, Score

TILE = 512
CLOSE_UP = 280
_SAMPLE = 200
"""A window is chosen from about this many pixels squared."""

Window = tuple[float, float]
"""The pixel values that show as black and as white."""


class FilmView:
    def __init__(self, film: Film) -> None:
        self.film = film
        self.height, self.width = film.pixels.shape
        native = film.pixels.dtype in (np.uint8, np.uint16)
        self._halvings: list[NDArray[Any]] = [film.pixels if native else film.pixels.astype(np.float32)]
        while max((image := self._halvings[-1]).shape) > TILE:
            half = (-(-image.shape[1] // 2), -(-image.shape[0] // 2))
            self._halvings.append(cv2.resize(image, half, interpolation=cv2.INTER_AREA))

    @property
    def levels(self) -> int:
        """Level 0 fits in one tile, and the last is the film itself."""
        return len(self._halvings)

    def tile(self, level: int, column: int, row: int, window: Window) -> bytes:
        if 0 <= level < self.levels and min(column, row) >= 0:
            part = self._halvings[-1 - level][
                row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE
            ]
            if part.size:
                return _png(part, window)
        raise InvalidRequest("invalid_tile", "The film has no such tile.")

    def window(self, x: int = 0, y: int = 0, width: int | None = None, height: int | None = None) -> Window:
        """A window that shows most of a region. A region outside the film stands for the whole."""
        right, bottom = x + (width or self.width), y + (height or self.height)
        part = self.film.pixels[max(y, 0) : max(bottom, 0), max(x, 0) : max(right, 0)]
        part = part if part.size else self.film.pixels
        step = max(1, round(math.sqrt(part.size) / _SAMPLE))
        return _spanning(part[::step, ::step])

    def phantom_window(self, score: Score) -> Window:
        """A window for the groups, which a whole film's would flatten to one grey."""
        windows = [
            self.window(
                round(g.x - g.radius), round(g.y - g.radius), round(2 * g.radius), round(2 * g.radius)
            )
            for g in score.groups
            if g.grades is not None
        ]
        if not windows:
            return self.window(self.width // 4, self.height // 4, self.width // 2, self.height // 2)
        return min(low for low, _ in windows), max(high for _, high in windows)

    def close_up(self, score: Score, group: GroupScore) -> NDArray[np.float32]:
        """A group upright, as contrast against its surroundings, so that exposures can be compared."""
        reach = math.ceil(1.6 * group.radius) + 2
        left, top = round(group.x) - reach, round(group.y) - reach
        rows = np.clip(np.arange(top, top + 2 * reach + 1), 0, self.height - 1)
        columns = np.clip(np.arange(left, left + 2 * reach + 1), 0, self.width - 1)
        part = self.film.pixels[np.ix_(rows, columns)].astype(np.float32)
        step = 2.2 * group.radius / CLOSE_UP
        turn = score.pose.matrix[:, :2] / score.pose.pixels_per_mm * step if score.pose else np.eye(2) * step
        corner = (group.x - left, group.y - top) - turn @ np.full(2, (CLOSE_UP - 1) / 2)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        upright = cv2.warpAffine(part, np.column_stack([turn, corner]), (CLOSE_UP, CLOSE_UP), flags=flags)
        level = float(np.median(upright))
        signal = 2**self.film.bits - 1 - level if self.film.inverted else level
        return np.asarray((upright - level) / max(abs(signal), 1e-6), np.float32)


def close_up_png(close_up: NDArray[np.float32], windowed_like: NDArray[np.float32]) -> bytes:
    return _png(close_up, _spanning(windowed_like, margin=0.45))


def _spanning(values: NDArray[Any], margin: float = 0.15) -> Window:
    low, high = np.percentile(values, (0.5, 99.8)).tolist()
    spare = margin * (high - low) or 0.5
    return low - spare, high + spare


def _png(image: NDArray[Any], window: Window) -> bytes:
    low, high = window
    grey = np.clip((image.astype(np.float64) - low) * (255 / max(high - low, 1e-9)) + 0.5, 0, 255)
    return cv2.imencode(".png", grey.astype(np.uint8))[1].tobytes()
