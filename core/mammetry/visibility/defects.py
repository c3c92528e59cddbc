"""Dust and dead pixels, which must never pass for details."""

from collections.abc import Iterable

import cv2
import numpy as np

from mammetry.blocks import Image, grow
from mammetry.visibility.shapes import Shape

OUTLIER = 5.5
"""Standard deviations. Noise alone passes this about once in ten films."""
_LINE_CONTRAST = 0.75
_SPECK_MM = 0.09
_HALO_MM = 0.35
_SKIRT_MM = 0.15


def repair_dead_pixels(image: Image) -> Image:
    """A float32 copy in which lone pixels, far above or below all eight neighbours, take the local median.

    A blurred speck lifts its neighbours too, so it stays.
    """
    image = image.astype(np.float32)
    median = cv2.medianBlur(image, 3)
    ring = np.ones((3, 3), np.uint8)
    ring[1, 1] = 0
    excess = image - median
    noise = 1.4826 * np.median(np.abs(image[::7, 2::7] - image[::7, :-2:7])) / np.sqrt(2)
    beyond = np.maximum(image - cv2.dilate(image, ring), cv2.erode(image, ring) - image)
    np.copyto(image, median, where=(beyond > 5 * noise) & (beyond > 0.8 * np.abs(excess)))
    return image


def dead_lines(flat: Image, usable: Image) -> list[Shape]:
    """The rows and columns that stand out from their neighbours all along the usable part of a flat image."""
    lines = []
    for axis in (0, 1):
        # Every fourth pixel along the line is plenty. Clipping keeps a detail from passing for a line.
        every = np.s_[::4] if axis == 0 else np.s_[:, ::4]
        counts = np.count_nonzero(usable[every], axis)
        means = flat[every].clip(-2, 2).sum(axis) / np.maximum(counts, 100).astype(np.float32)
        beside = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(means, 7), 15), axis=1)
        half = (flat.shape[axis] - 1) / 2
        for at in np.flatnonzero(np.abs(means - beside) > _LINE_CONTRAST).tolist():
            lines.append(Shape(at, half, 0.5, 0, half) if axis == 0 else Shape(half, at, 0.5, half, 0))
    return lines


def speck_contrast(flat: Image, empty: Image, pixel_size: float) -> Image:
    """At each pixel, how many standard deviations a speck there would stand out."""
    blurred: Image = cv2.GaussianBlur(flat, (0, 0), _SPECK_MM / pixel_size)
    noise = blurred[::5, ::5][empty[::5, ::5]]
    blurred /= max(1.4826 * float(np.median(np.abs(noise))), 1e-6) if noise.size else 1.0
    return blurred


def find_defects(
    contrast: Image, details: Iterable[tuple[Shape, float]], pixel_size: float
) -> tuple[Image, list[Shape]]:
    """The mask and the list of pixels and specks, bright or dark, that the details do not account for.

    ``contrast`` is in standard deviations, and each detail comes with the contrast that it may have.
    """
    excess = contrast.copy()
    for shape, allowed in details:
        under, inside = shape.footprint(_HALO_MM / pixel_size).on(excess)
        under -= inside * np.float32(max(allowed, 0))
    mask = excess > OUTLIER
    if not mask.any():
        return mask, []
    mask = grow(mask, _SKIRT_MM / pixel_size)
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    circles = (cv2.minEnclosingCircle(outline) for outline in outlines)
    return mask, [Shape(x, y, radius) for (x, y), radius in circles]
