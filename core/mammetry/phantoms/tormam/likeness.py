"""How like the enrolment films a film looks, by sieve signatures and the best partial match."""

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, block_means, blur, crop, sample
from mammetry.phantoms.tormam.reading import GroupReading, Reading
from mammetry.registration.landmarks import Landmarks
from mammetry.registration.pose import Pose
from mammetry.sieve import signatures
from mammetry.transport import distance

_BANDS = (1, 2, 3, 5, 7, 11, 16)
"""In steps of the grid."""
_DETAIL_STEP_MM = 0.3
_TISSUE_STEP_MM = 0.4
_TISSUE_TILES, _TILE_STEPS = 4, 24
_LEVELS = 200
"""Grey levels to a standard deviation."""

Signatures = NDArray[np.float64]


def detail_signatures(reading: Reading, group: GroupReading) -> Signatures:
    """The mean signature along each filament or round the middle of each disk, in units of the noise."""
    places = np.array(
        [detail.shape._replace(radius=detail.radius / 2).spread(24) for detail in group.group.details]
    )
    corner = places.min(axis=(0, 1)) - 3.0
    shape = np.ceil((places.max(axis=(0, 1)) + 3.0 - corner) / _DETAIL_STEP_MM).astype(int)[::-1]
    plate = reading.plate
    pose = reading.pose.model_copy(update={"x": reading.pose.x - plate.left, "y": reading.pose.y - plate.top})
    image = _upright(plate.flat, pose, corner, (int(shape[0]), int(shape[1])), _DETAIL_STEP_MM)
    column, row = np.moveaxis(np.rint((places - corner) / _DETAIL_STEP_MM).astype(int), -1, 0)
    # The median step between neighbours is the noise on this grid, whatever the film's pixel size.
    noise = 1.05 * np.median(np.abs(np.diff(image)))
    return np.asarray(_sieved(image, noise)[row, column].mean(axis=1, dtype=float))


def tissue_signatures(film: Image, sign: int, pose: Pose, landmarks: Landmarks) -> Signatures | None:
    """The mean signatures of tiles in the middle of the breast-like part, in units of its own contrast."""
    steps = _TISSUE_TILES * _TILE_STEPS
    half = steps * _TISSUE_STEP_MM / 2
    if (centre := landmarks.tissue_centre()) is None or centre[2] < half / 2:
        return None
    corners = pose.to_film(centre[:2] + half * np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]))
    if (corners < 0).any() or (corners >= film.shape[::-1]).any():
        return None
    image = sign * _upright(film, pose, np.subtract(centre[:2], half), (steps, steps), _TISSUE_STEP_MM)
    image -= blur(image, 5 / _TISSUE_STEP_MM)
    spreads = np.sqrt(block_means(image * image, _TILE_STEPS))
    if spreads.max() >= 4 * spreads.min():  # an edge or a label lies across it
        return None
    tiles = _sieved(image, image.std()).reshape(_TISSUE_TILES, _TILE_STEPS, _TISSUE_TILES, _TILE_STEPS, -1)
    return np.asarray(tiles.mean(axis=(1, 3), dtype=float).reshape(_TISSUE_TILES**2, -1))


def mean_distance(enrolled: list[list[int]], seen: Signatures) -> float:
    """The mean BPM distance, from 0 for alike to 1. Both are upright, so no rotation is searched."""
    pairs = zip(np.array(enrolled), np.rint(seen).astype(np.int64), strict=False)
    grid = len(_BANDS), -1
    return float(np.mean([distance(a.reshape(grid), b.reshape(grid), rotations=False) for a, b in pairs]))


def _upright(
    image: Image, pose: Pose, corner: NDArray[np.float64], shape: tuple[int, int], step: float
) -> Image:
    """Part of the image on a grid in the phantom's frame, smoothed to suit the grid."""
    rows, columns = np.indices(shape)
    places = pose.to_film(corner + step * np.stack([columns, rows], axis=-1))
    sigma = 0.35 * step * pose.pixels_per_mm
    low, high = places.min(axis=(0, 1)) - 3 * sigma - 2, places.max(axis=(0, 1)) + 3 * sigma + 2
    origin = low.clip(0).astype(int)
    size = (np.minimum(high, image.shape[::-1]) - origin).clip(1).astype(int)
    part = crop(image, *origin.tolist(), *size.tolist()).astype(np.float32)
    return sample(blur(part - part.min(), sigma), places - origin)


def _sieved(image: Image, unit: float) -> Image:
    levels = ((image - np.median(image)) * (_LEVELS / max(unit, 1e-9)) + 2**15).clip(0, 2**16 - 1)
    planes = signatures(np.rint(levels).astype(np.uint16), pixel_size=1.0, bands=_BANDS)
    return planes.reshape(*image.shape, -1)
