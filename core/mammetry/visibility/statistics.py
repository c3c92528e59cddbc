"""Robust estimates on noisy images, and the thresholds that hold false alarms to a chosen rate."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, blur


def robust_sd(values: NDArray[Any]) -> float:
    """The standard deviation of the Gaussian part of values about zero, from at most 50,000 of them."""
    sample = np.abs(values.ravel()[:: values.size // 50_000 + 1])
    rough = 1.4826 * float(np.median(sample[:: len(sample) // 4000 + 1])) or float(sample.mean())
    # The median alone jumps between whole grey levels. 0.9866 is the deviation left within 3 sd.
    return math.sqrt(np.mean(np.square(sample[sample <= 3 * rough]))) / 0.9866


def peak_rate(z: float, looks: float) -> float:
    """The expected number of maxima above ``z`` in a smooth Gaussian field of two dimensions.

    ``looks`` is the area searched times the variance of the field's slope (Adler's formula).
    """
    return looks * z * math.exp(-z * z / 2) / math.pow(2 * math.pi, 1.5)


def search_threshold(looks: float, false_alarms: float) -> float:
    """The z that noise tops ``false_alarms`` times in a search: the inverse of ``peak_rate``."""
    z = 4.0
    for _ in range(5):
        z = math.sqrt(max(4.0, z * z + 2 * math.log(peak_rate(z, looks) / false_alarms)))
    return z


def masked_blur(image: NDArray[Any], usable: Image, sigma: float) -> Image:
    """A Gaussian mean of the usable pixels alone."""
    weight = usable.astype(np.float32)
    return np.asarray(blur(image * weight, sigma) / np.maximum(blur(weight, sigma), 1e-12))


def polynomial_trend(image: NDArray[Any], usable: Image, degree: int) -> Image:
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
