"""Robust estimates on noisy images, and the thresholds that hold false alarms to a chosen rate."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float32]
Mask = NDArray[np.bool_]


def robust_sd(values: NDArray[Any]) -> float:
    """The standard deviation of the Gaussian part of values about zero, from at most 20,000 of them."""
    sample = np.abs(values.ravel()[:: values.size // 20_000 + 1])
    rough = 1.4826 * float(np.median(sample)) or float(sample.mean())
    # The median alone jumps between whole grey levels. 0.9866 is the deviation left within 3 sd.
    return math.sqrt(np.mean(np.square(sample[sample <= 3 * rough]))) / 0.9866


def peak_rate(z: float, looks: float) -> float:
    """The expected number of maxima above ``z`` in a smooth Gaussian field of two dimensions.

    ``looks`` is the area searched times the variance of the field's slope (Adler's formula).
    """
    return looks * (2 * math.pi) ** -1.5 * z * math.exp(-z * z / 2)


def search_threshold(looks: float, false_alarms: float) -> float:
    """The z that noise tops ``false_alarms`` times in a search: the inverse of ``peak_rate``."""
    z = 4.0
    for _ in range(5):
        z = math.sqrt(max(4.0, z * z + 2 * math.log(peak_rate(z, looks) / false_alarms)))
    return z


def masked_blur(image: NDArray[Any], usable: Mask, sigma: float) -> Image:
    """A Gaussian mean of the usable pixels alone."""
    weight = usable.astype(np.float32)
    total, share = (
        cv2.GaussianBlur(plane, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
        for plane in (image * weight, weight)
    )
    return np.asarray(total / np.maximum(share, 1e-12), np.float32)


def polynomial_trend(image: NDArray[Any], usable: Mask, degree: int) -> Image:
    """The polynomial surface that follows the usable pixels, but not the few that stray from it."""
    bases = [np.polynomial.legendre.legvander(np.linspace(-1, 1, size), degree) for size in image.shape]
    rows, columns = (axis[:: np.count_nonzero(usable) // 4000 + 1] for axis in np.nonzero(usable))
    down, across = np.nonzero(np.add.outer(range(degree + 1), range(degree + 1)) <= degree)
    terms, values = bases[0][:, down][rows] * bases[1][:, across][columns], image[rows, columns]
    kept = np.ones(len(values), bool)
    for _ in range(4):
        chosen = terms[kept]
        weights = np.linalg.lstsq(chosen.T @ chosen, chosen.T @ values[kept])[0]
        misfit = np.abs(values - terms @ weights)
        kept = misfit <= 4.5 * np.median(misfit)
    return np.asarray(
        (bases[0][:, down] * weights).astype(np.float32) @ bases[1][:, across].T.astype(np.float32)
    )


def disk(radius: float) -> NDArray[np.uint8]:
    """A round structuring element."""
    y, x = np.ogrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    return np.asarray(np.hypot(x, y) <= radius, np.uint8)


def grown(mask: Mask, radius: float) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), disk(radius))).view(bool)


def peaks(image: NDArray[Any], threshold: float) -> tuple[NDArray[np.float64], Image]:
    """The places (x, y) and heights of the local maxima above a threshold, highest first."""
    rows, columns = np.divmod(np.flatnonzero(image > threshold), image.shape[1])
    heights = image[rows, columns]
    highest = np.ones(len(heights), bool)
    for down, across in np.ndindex(3, 3):
        other = image[
            (rows + down - 1).clip(0, image.shape[0] - 1), (columns + across - 1).clip(0, image.shape[1] - 1)
        ]
        highest &= heights >= other
    order = np.flatnonzero(highest)[np.argsort(-heights[highest], kind="stable")]
    return np.column_stack([columns, rows])[order].astype(np.float64), heights[order]
