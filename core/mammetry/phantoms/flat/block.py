"""Where the plain block lies on a film, and whether it is one."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, block_means, grow
from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.registration.scene import MOST_FIELD_MM
from mammetry.visibility.statistics import robust_sd

_CELL = 2.0
_BORDER_RATIO = 1.3
"""A step in signal this large is the edge of the block or of the beam."""
_LEAST_SIDE = 50.0
_LARGEST_BLEMISH = 40.0
"""In mm. Anything with a sharp outline that is wider than this is an object, not a defect."""
_MOST_TEXTURE = 0.12
_AROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Block:
    """The part of a film behind the block, on cells of ``step`` pixels."""

    step: int
    inside: Image
    centre: tuple[int, int]
    """In film pixels."""


def find_block(film: Film, margin: float) -> Block:
    pixel_size = film.require_pixel_size()
    step = max(2, round(_CELL / pixel_size))
    cell = step * pixel_size
    height, width = (extent * pixel_size for extent in film.pixels.shape)
    if min(height, width) < _LEAST_SIDE or max(height, width) > MOST_FIELD_MM:
        raise _not_flat(f"at {pixel_size:g} mm a pixel it measures {width:.0f} by {height:.0f} mm")
    stored = film.stored
    cells = block_means(stored, step)
    if np.mean(cells < 0) > 0.02:
        raise _not_flat("its values are negative, as no raw signal is")
    for axis in (0, 1):  # so that dead lines are not taken for structure
        cells -= np.median(cells - cv2.medianBlur(cells, 5), axis=axis, keepdims=True)
    level = np.maximum(cv2.medianBlur(cells, 3), np.float32(1e-6))
    contrast = cv2.dilate(level, _AROUND) / cv2.erode(level, _AROUND)
    even = contrast < _BORDER_RATIO
    if film.padding is not None:
        even &= block_means(film.pixels == film.padding, step) < 0.5
    region = _block_region(level, even, cell)
    row, column = _deepest(region)
    centre = (column * step + step // 2, row * step + step // 2)
    noise = _cell_noise(stored, centre, step)

    ripple = np.abs(level - cv2.medianBlur(cv2.blur(level, (3, 3)), 5)) / level
    textured = (ripple > max(3 * noise, 0.005)) & ~grow(~even, 4) & (level > 0.5 * level[row, column])
    if textured.sum() > _MOST_TEXTURE * region.sum():
        raise _not_flat("it shows structure, as a breast or a test phantom does")
    outlines = region & ~grow(~region, 2) & (contrast > 1 + max(6 * noise, 0.03))
    for short, long in _boxes(outlines, cell):
        if short > _LARGEST_BLEMISH:
            raise _not_flat(f"it holds an object of about {short:.0f} by {long:.0f} mm")
    edges = _boxes(outlines & ~grow(~even, 2), cell)
    if sum(long > _LARGEST_BLEMISH and short < 6 * cell for short, long in edges) > 1:
        raise _not_flat("it holds an object with long, sharp edges")
    inside = ~grow(~region, margin / cell)
    if not inside[row, column]:
        raise _not_flat("nothing is left of the block inside its margin")
    return Block(step, inside, centre)


def _block_region(level: Image, even: Image, cell: float) -> Image:
    """The even part that is neither raw beam nor the collimator's shadow, with its defects filled in."""
    count, labels = cv2.connectedComponents(even.view(np.uint8), connectivity=4)
    wide = np.unique(labels[_depth(even) * cell >= _LEAST_SIDE / 2 - cell])
    if wide.size == 0:
        raise _not_flat(f"it has no even area {_LEAST_SIDE:g} mm across")
    sizes = np.bincount(labels.ravel(), minlength=count).clip(1)
    levels = np.bincount(labels.ravel(), level.ravel(), count) / sizes
    rows, columns = labels.shape
    middle = np.bincount(
        labels[rows // 3 : -rows // 3, columns // 3 : -columns // 3].ravel(), minlength=count
    )
    chosen = wide[middle[wide].argmax()]
    # A beam is convex. If the middle part is not, it is raw beam around whatever is darker.
    hull = cv2.convexHull(np.argwhere(labels == chosen).astype(np.int32))
    darker = wide[levels[wide] * _BORDER_RATIO < levels[chosen]]
    if darker.size and sizes[chosen] < 0.95 * cv2.contourArea(hull):
        chosen = darker[levels[darker].argmax()]
    alike = (levels < levels[chosen] * _BORDER_RATIO) & (levels > levels[chosen] / _BORDER_RATIO)
    # Closing takes in a dead band that cuts the block in two.
    region = ~grow(~grow(alike[labels] & even, 10 / cell), 10 / cell)
    return np.asarray(cv2.drawContours(np.zeros(region.shape, np.uint8), _contours(region), -1, (1,), -1) > 0)


def _contours(mask: Image) -> list[NDArray[Any]]:
    return list(cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])


def _boxes(mask: Image, cell: float) -> list[list[float]]:
    """The short and long side, in mm, of the box round each part of a mask."""
    return [sorted(side * cell for side in cv2.minAreaRect(outline)[1]) for outline in _contours(mask)]


def _depth(mask: Image) -> NDArray[Any]:
    """How far each cell is from the edge of the mask or the film."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def _deepest(region: Image) -> tuple[int, int]:
    """The row and column of the region's middle."""
    depth = _depth(region)
    deep = np.argwhere(depth > depth.max() / 2)
    row, column = deep[np.linalg.norm(deep - np.argwhere(region).mean(axis=0), axis=1).argmin()]
    return int(row), int(column)


def _cell_noise(stored: NDArray[Any], centre: tuple[int, int], step: int) -> float:
    """The relative noise of a cell's mean, if the film held nothing but its finest noise."""
    x, y = centre
    fine = max(1, step // 5)
    patch = block_means(
        stored[max(0, y - 8 * step) : y + 8 * step, max(0, x - 8 * step) : x + 8 * step], fine
    )
    checks = (patch[1:, 1:] + patch[:-1, :-1] - patch[1:, :-1] - patch[:-1, 1:]) / 2
    if np.count_nonzero(checks) < checks.size / 4:
        raise _not_flat("its middle shows no noise, so it is blank or saturated")
    return robust_sd(checks) * fine / step / max(float(np.median(patch)), 1e-6)


def _not_flat(reason: str) -> FilmRejected:
    return FilmRejected("phantom_not_found", f"The film is not a flat field: {reason}.")
