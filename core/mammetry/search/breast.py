"""Finding the breast, so that a search can skip air, labels and the film's borders."""

import cv2
import numpy as np
from numpy.typing import NDArray

CELL = 1.0
"""The side, in mm, of the cells on which the outline is found. The sizes below are in cells."""

_THINNEST = 21  # labels, tape and borders are narrower than this, and a breast is wider
_LEAST_AREA = 1500
_CORNER = 6  # how far the nipple and the corners reach beyond what the thinnest breast would fill
_MARGIN = 2  # the skin line and the film's cut edge are steps, and hold no structure of the breast


def find_breast(cells: NDArray[np.float32]) -> NDArray[np.bool_] | None:
    """Which cells of a film are breast. None if the film shows no breast in air, as a crop does not."""
    threshold = _air_threshold(cells)
    if threshold is None:
        return None
    dense = _without_holes(cells > threshold)
    thick = cv2.dilate(_erode(dense, _THINNEST), _disk(_THINNEST))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(thick)
    areas = statistics[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    breasts = areas >= max(_LEAST_AREA, areas.max() / 4)
    if not breasts.any():
        return None
    outline = cv2.dilate(breasts[labels].astype(np.uint8), _disk(2 * _CORNER + 1)) & dense
    return _erode(outline, 2 * _MARGIN + 1).astype(bool)


def _air_threshold(cells: NDArray[np.float32]) -> float | None:
    """A grey level just above air, which is a pile at the dark end of the histogram with little next to it."""
    dark, bright = np.percentile(cells, (0.5, 99.5))
    for share in (0.08, 0.16, 0.32):
        width = share * (bright - dark)
        air = np.count_nonzero(cells <= dark + width)
        if air > 4 * (np.count_nonzero(cells <= dark + 2 * width) - air):
            return float(dark + width)
    return None


def _without_holes(dense: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Dark fat inside the breast is breast. Air reaches the edge of the film."""
    framed = np.pad(dense, 1).astype(np.uint8)
    cv2.floodFill(framed, None, (0, 0), (2,))
    return (framed[1:-1, 1:-1] != 2).astype(np.uint8)


def _erode(mask: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.erode(mask, _disk(width), borderValue=(0,)), np.uint8)


def _disk(width: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)), np.uint8)
