"""A film at coarse resolution: block means, their noise, and the way back to full size."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
"""A 2-D array indexed [y, x]."""

_STRIP_PIXELS = 2**19


def block_means(image: Image, side: int) -> Image:
    """The float32 means of whole ``side`` x ``side`` blocks. Block i is centred on (i + 0.5) * side - 0.5."""
    rows, columns = image.shape[0] // side, image.shape[1] // side
    means = np.empty((rows, columns), np.float32)
    step = max(1, _STRIP_PIXELS // (side * image.shape[1]))
    for top in range(0, rows, step):
        bottom = min(top + step, rows)
        strip = image[top * side : bottom * side, : columns * side].astype(np.float32, copy=False)
        means[top:bottom] = cv2.resize(strip, (columns, bottom - top), interpolation=cv2.INTER_AREA)
    return means


def enlarge(blocks: Image, side: int, shape: tuple[int, ...]) -> Image:
    """Block values at every pixel of ``shape``: interpolated, or repeated if they are a mask."""
    if blocks.dtype == bool:
        pixels = blocks.repeat(side, axis=1).repeat(side, axis=0)
    else:
        pixels = cv2.resize(blocks, None, fx=side, fy=side, interpolation=cv2.INTER_LINEAR)
    short = ((0, shape[0] - pixels.shape[0]), (0, shape[1] - pixels.shape[1]))
    return pixels if pixels.shape == shape else np.pad(pixels, short, mode="edge")


def local_median(image: Image, side: int = 4) -> Image:
    """About the median over five times ``side`` pixels. It follows edges and ignores smaller things."""
    return enlarge(cv2.medianBlur(block_means(image, side), 5), side, image.shape)


def local_noise(image: Image) -> Image:
    """The standard deviation of white noise as rough as the image is round each pixel."""
    bend = np.array([1, -2, 1], np.float32)
    roughness = np.abs(cv2.sepFilter2D(image, -1, bend, bend))
    return local_median(roughness) * np.float32(np.sqrt(np.pi / 2) / 6)


def blur(image: Image, sigma: float) -> Image:
    """A Gaussian blur. A wide one is done on blocks, so its cost does not grow with ``sigma``."""
    side = min(int(sigma / 3), *image.shape)
    if side < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    rest = np.sqrt((sigma / side) ** 2 - 1 / 4)  # the blocks and the interpolation blur a little themselves
    return enlarge(cv2.GaussianBlur(block_means(image, side), (0, 0), rest), side, image.shape)


def grow(mask: Image, radius: float) -> Image:
    """The mask widened by ``radius`` pixels, or narrowed if that is negative."""
    side = 2 * round(abs(radius)) + 1
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    return (cv2.dilate if radius > 0 else cv2.erode)(mask.view(np.uint8), disk).view(bool)


def sample(image: Image, points: NDArray[Any]) -> Image:
    """The image at ``points`` of shape (m, n, 2), interpolated linearly, and 0 outside."""
    return cv2.remap(image, points.astype(np.float32, copy=False), None, cv2.INTER_LINEAR)


def peaks(image: Image, least: float, radius: int = 1) -> NDArray[np.int64]:
    """The (x, y) of each local maximum over ``least``, highest first."""
    highest = cv2.dilate(image, np.ones((2 * radius + 1, 2 * radius + 1), np.uint8))
    places = np.flatnonzero((image >= highest) & (image > least))
    y, x = np.unravel_index(places[np.argsort(-image.ravel()[places], kind="stable")], image.shape)
    return np.column_stack([x, y])


def summit(image: Image, x: int, y: int) -> tuple[float, float]:
    """A local maximum's place to a fraction of a pixel, from a parabola along each axis."""

    def vertex(line: Image, at: int) -> float:
        if not 0 < at < len(line) - 1:
            return at
        before, top, after = line[at - 1 : at + 2].tolist()
        bend = 2 * top - before - after
        return at + float(np.clip((after - before) / (2 * bend), -1, 1)) if bend > 0 else at

    return vertex(image[y], x), vertex(image[:, x], y)


def crop(image: Image, left: int, top: int, width: int, height: int) -> Image:
    """A copy of a box of the image, with 0 where the box is off it."""
    box = np.zeros((height, width), image.dtype)
    inside = image[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    box[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return box
