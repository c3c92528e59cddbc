"""Comparing a region's matrices with its background's. Equation numbers are the paper's.

Matrices lie along the last axis, and the other axes broadcast.
"""

import numpy as np
from numpy.typing import NDArray

from mammetry.texture.glcm import TRANSLATIONS, Levels, Matrices, entries, first_pixels

CHANCE = 2.0
"""In standard deviations of an entry's count."""

_TINY = 1e-300  # makes 0 / 0 the 0 that equation 3 asks for


def delta(region: Matrices, background: Matrices) -> NDArray[np.float64]:
    """The distance of equations 2 and 3, in which a change counts relative to the entry's size."""
    return delta_plus(region, background) + delta_plus(background, region)


def delta_plus(region: Matrices, background: Matrices) -> NDArray[np.float64]:
    """The part of the distance that comes from entries that have grown (12)."""
    return np.asarray(_relative_growth(region, background).sum(axis=-1))


def perturbation(region: Matrices, background: Matrices) -> Matrices:
    """How far the growth of each entry alone would move the background's matrix (9)."""
    held = background > 0
    inverse = np.divide(0.5, background, out=np.zeros_like(background), where=held)
    k = inverse.sum(axis=-1, keepdims=True) / held.sum(axis=-1, keepdims=True)
    return np.asarray(_relative_growth(region, background) + k * np.maximum(region - background, 0))


def beyond_chance(region: Matrices, background: Matrices, pairs: int) -> Matrices:
    """The region's matrix, with each entry that has grown by no more than counting noise set back.

    Equation 9 grows with an entry's absolute change, so the chance excess of the commonest entries would
    outweigh any particle.
    """
    return np.where(region - background > CHANCE * np.sqrt(background / pairs), region, background)


def perturbation_image(levels: Levels, perturbations: Matrices) -> NDArray[np.float32]:
    """Each pixel's least perturbation over the translations (10, 11). One that lacks a partner gets 0."""
    images = np.zeros((len(TRANSLATIONS), *levels.shape), np.float32)
    for image, translation, table in zip(images, TRANSLATIONS, perturbations.astype(np.float32), strict=True):
        image[first_pixels(levels.shape, translation)] = table.take(entries(levels, translation))
    return np.asarray(images.min(axis=0))


def mgld(image: NDArray[np.floating], segmented: NDArray[np.bool_]) -> float:
    """The mean grey-level difference between the particles and the rest, weighted by their area (13)."""
    count = int(segmented.sum())
    if count in (0, segmented.size):
        return 0.0
    return float(np.log(count) * (image[segmented].mean() - image[~segmented].mean()))


def _relative_growth(region: Matrices, background: Matrices) -> Matrices:
    return np.maximum(region - background, 0) / (region + background + _TINY)
