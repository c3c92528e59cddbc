"""Finding the breast, so that a search can skip air, labels and the film's borders."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import block_means, blur, enlarge, grow
from mammetry.films import Film

# The outline is found on cells of about 1 mm, and these sizes are in cells.
_THINNEST = 20  # labels, tape and borders are narrower than this, and a breast is wider
_LEAST_AREA = 1500
_CORNER = 7  # how far the nipple and the corners reach beyond what the thinnest breast would fill
_MARGIN = 2  # kept clear of the film's edge, and of any sheer step out of the breast, which sieves as a ridge

# These are shares of the film's range of grey.
_STEP = 0.25
_SMOOTH = 0.003


class Tissue:
    """A coarse look at a film: where its breast is, and how much contrast the tissue has."""

    def __init__(self, film: Film) -> None:
        self._shape = film.pixels.shape
        self._side = min(max(1, round(1 / film.require_pixel_size())), *self._shape)
        self._cell_size = self._side * film.require_pixel_size()
        self._pixels = film.pixels

    @cached_property
    def _cells(self) -> NDArray[np.float32]:
        return block_means(self._pixels, self._side)

    @cached_property
    def _detail(self) -> NDArray[np.float32]:
        return np.abs(self._cells - blur(self._cells, 1 / self._cell_size))

    @cached_property
    def _breast(self) -> NDArray[np.bool_] | None:
        return _find_breast(self._cells, self._detail)

    def breast(self, margin: float = 0) -> NDArray[np.bool_] | None:
        """The pixels within ``margin`` mm of the breast. None if no breast shows in air, as in a crop."""
        if self._breast is None:
            return None
        return enlarge(grow(self._breast, margin / self._cell_size), self._side, self._shape)

    def contrast(self) -> float:
        """The typical strength, in grey levels, of the tissue's texture at a millimetre or two.

        Unlike the noise, it does not follow the pixel size. Unlike the range, it owes nothing to the air.
        """
        detail = self._detail if self._breast is None else self._detail[self._breast]
        faintest = 1e-6 * np.abs(self._cells).max()  # below this is the blur's own rounding
        textured = detail[detail > faintest]
        return float(np.median(textured)) if textured.size else 0.0


def _find_breast(cells: NDArray[np.float32], detail: NDArray[np.float32]) -> NDArray[np.bool_] | None:
    threshold = _air_threshold(cells, detail)
    if threshold is None:
        return None
    dense = _without_holes(cells > threshold)
    thick = grow(_shrink(dense, _THINNEST / 2), _THINNEST / 2)
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(thick.view(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    breasts = areas >= max(_LEAST_AREA, areas.max() / 4)
    if not breasts.any():
        return None
    outline = np.isin(labels, np.flatnonzero(breasts))
    for _ in range(_CORNER):
        outline = grow(outline, 1) & dense
    rise = cv2.dilate(cells, np.ones((2 * _MARGIN + 1,) * 2, np.uint8)) - cells
    return outline & _shrink(outline | (rise <= _STEP * np.ptp(cells)), _MARGIN)


def _air_threshold(cells: NDArray[np.float32], detail: NDArray[np.float32]) -> float | None:
    """A grey level just above air: a pile at the dark end of the histogram, and smoother than any fat."""
    dark, bright = np.percentile(cells, (0.5, 99.5))
    for share in (0.08, 0.16, 0.32):
        width = share * (bright - dark)
        air = cells <= dark + width
        if np.count_nonzero(air) > 4 * np.count_nonzero(~air & (cells <= dark + 2 * width)):
            return float(dark + width) if np.median(detail[air]) <= _SMOOTH * (bright - dark) else None
    return None


def _without_holes(dense: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Dark fat inside the breast is breast. Air reaches the edge of the film."""
    framed = np.pad(dense, 1).astype(np.uint8)
    cv2.floodFill(framed, None, (0, 0), (2,))
    return np.not_equal(framed[1:-1, 1:-1], 2)


def _shrink(mask: NDArray[np.bool_], radius: float) -> NDArray[np.bool_]:
    """Narrow a mask, from the film's edge as well as from its own."""
    return grow(np.pad(mask, 1), -radius)[1:-1, 1:-1]
