"""The plain plate that holds a phantom's details, flattened and in units of its own noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, block_means, blur, enlarge, grow, local_noise
from mammetry.visibility.shapes import Shape, cover

BLOCK_MM = 0.5
_BARRIER_STEP = 4.0
"""A change over 1 mm, in the blocks' standard deviations, that is an edge if it runs on far enough."""
_BARRIER_MM = 24.0
_BACKGROUND_MM = 4.0
_NOISE_MM = 10.0
_MARGIN_MM = 0.7
_LEAST_AREA_MM2 = 150.0


@dataclass(frozen=True, eq=False)
class Plate:
    """Part of a film. Its arrays start at (left, top). Those called blocks are ``side`` times coarser."""

    left: int
    top: int
    side: int
    pixel_size: float
    flat: Image
    """Background removed, noise of unit variance, dense things high, and 0 where not ``usable``."""
    usable: Image
    zone_blocks: Image
    """Edges cut the film into zones, numbered from 1: the plate, the raw beam, a collimator's shadow."""
    empty_blocks: Image
    """Where there is nothing but noise."""
    level_blocks: Image
    noise_blocks: Image

    def at(self, blocks: Image, x: float, y: float) -> float:
        """The value of the block at a pixel of the plate, or 0 off it."""
        row, column = int(y // self.side), int(x // self.side)
        inside = 0 <= row < blocks.shape[0] and 0 <= column < blocks.shape[1]
        return float(blocks[row, column]) if inside else 0.0

    def inside(self, places: NDArray[np.float64]) -> NDArray[np.float64]:
        """Film pixels as pixels of the plate."""
        return places - (self.left, self.top)

    def wipe(self, pixels: Image) -> None:
        self.flat[pixels], self.usable[pixels] = 0, False

    def drop(self, blocks: Image) -> None:
        """Mark these blocks as no part of the plate."""
        self.wipe(self.pixels(blocks))
        self.zone_blocks[blocks], self.empty_blocks[blocks] = 0, False

    def pixels(self, blocks: Image) -> Image:
        return enlarge(blocks, self.side, self.flat.shape)


def flatten(
    film: Image,
    sign: int,
    pixel_size: float,
    box: tuple[int, int, int, int],
    details: Sequence[Shape] = (),
    excluded: Callable[[NDArray[np.float64]], Image] | None = None,
) -> Plate:
    """Flatten the (left, top, right, bottom) box of a film, whose dense things have the given sign.

    ``details``, in film pixels, are kept out of the background. ``excluded`` says which film places, given
    as (rows, columns, 2), are no part of the plate.
    """
    side = max(1, round(BLOCK_MM / pixel_size))
    block = side * pixel_size
    left, top, right, bottom = box
    rows, columns = (bottom - top) // side, (right - left) // side
    image = film[top : top + rows * side, left : left + columns * side].astype(np.float32)
    image *= sign
    image -= (offset := image.min())  # so that the figures do not depend on the grey scale's origin
    means = block_means(image, side)
    to_blocks = np.array([[1, 0, 0.5 - side / 2 - left], [0, 1, 0.5 - side / 2 - top]]) / side
    hidden = cover((shape.mapped(to_blocks) for shape in details), means.shape, _MARGIN_MM / block)
    roughness = local_noise(means)
    clear = ~_barriers(means, roughness, block) & (roughness > 0)
    if excluded is not None:
        places = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1)
        clear &= ~excluded((places + 0.5) * side - 0.5 + (left, top))

    count, zones, stats, _ = cv2.connectedComponentsWithStats(clear.view(np.uint8), connectivity=4)
    held = np.bincount(zones[hidden], minlength=count) > 0 if details else np.ones(count, bool)
    kept = held & (stats[:, cv2.CC_STAT_AREA] * block**2 >= _LEAST_AREA_MM2)
    zones[~kept[np.asarray(zones, np.int32)]] = 0
    numbers = [number for number in range(1, count) if kept[number]]

    level, empty = means.copy(), np.zeros_like(hidden)
    for number in numbers:
        zone = zones == number
        background, plain = _background(means, zone & ~hidden, roughness, block)
        np.copyto(level, background, where=grow(zone, 2) & (zone | (zones == 0)))
        empty |= plain
    image -= enlarge(level, side, image.shape)

    variances, noise = block_means(image * image, side), np.zeros_like(means)
    for number in numbers:
        zone = zones == number
        if (plain := empty & zone).any():
            plain &= variances < 4 * np.median(variances[plain])
            np.copyto(noise, np.sqrt(_smooth(variances, plain, _NOISE_MM / block)), where=zone)
    zones[noise <= 0] = 0
    gain = np.divide(1, noise, out=np.zeros_like(noise), where=zones > 0)
    image *= cv2.resize(gain, image.shape[::-1], interpolation=cv2.INTER_NEAREST)
    usable = enlarge(zones > 0, side, image.shape)
    empty &= zones > 0
    return Plate(left, top, side, pixel_size, image, usable, zones, empty, (level + offset) * sign, noise)


def _barriers(means: Image, roughness: Image, block: float) -> Image:
    """Long edges and rough texture. The median removes lines and specks; disks are too short to count."""
    steps = cv2.morphologyEx(cv2.medianBlur(means, 5), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    steep = steps > _BARRIER_STEP * roughness
    _, labels, stats, _ = cv2.connectedComponentsWithStats(steep.view(np.uint8))
    long = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * block > _BARRIER_MM
    return np.asarray(long[labels] & steep)


def _background(means: Image, plain: Image, roughness: Image, block: float) -> tuple[Image, Image]:
    """A smooth surface through the plain blocks, and those of them that lie close to it."""
    y, x = np.nonzero(plain)
    if len(x) < 16:
        return means, np.zeros_like(plain)
    step = max(1, len(x) // 2000)
    terms, values = np.column_stack([np.ones_like(x), x, y])[::step], means[y, x][::step]
    close = np.ones(len(values), bool)
    for _ in range(3):
        base, across, down = np.linalg.lstsq(terms[close], values[close])[0]
        misses = np.abs(values - terms @ (base, across, down))
        close = misses <= 4 * np.median(misses)
    plane = (base + across * np.arange(means.shape[1]) + down * np.arange(means.shape[0])[:, None]).astype(
        "f4"
    )
    rest = means - plane
    # A label must not drag the first surface far, so it is drawn through clipped values.
    limit = 6 * np.median(misses) + 2 * roughness
    surface = _smooth(np.clip(rest, -limit, limit), plain, _BACKGROUND_MM / block)
    for _ in range(2):
        misfit = np.abs(cv2.blur((rest - surface) * plain, (3, 3)))
        kept = plain & ~grow(misfit > 6 * np.median(misfit[y[::step], x[::step]]), 2)
        surface = _smooth(rest, kept, _BACKGROUND_MM / block)
    return plane + surface, kept


def _smooth(values: Image, known: Image, sigma: float) -> Image:
    """A local mean of the known values, which tends to their overall mean where none is near."""
    weights = known.astype(np.float32)
    weighted = values * weights
    overall = weighted.sum() / max(weights.sum(), 1)
    return np.asarray((blur(weighted, sigma) + 1e-3 * overall) / (blur(weights, sigma) + 1e-3))
