"""Grey-level co-occurrence matrices, each flattened to a vector of ``LEVELS**2`` entries."""

import numpy as np
from numpy.typing import NDArray

LEVELS = 64
TRANSLATIONS = ((0, 1), (1, 1), (1, 0), (1, -1))
"""One pixel at 0, 45, 90 and 135 degrees, as (rows, columns)."""

Levels = NDArray[np.uint16]
Matrices = NDArray[np.float64]


def first_pixels(shape: tuple[int, ...], translation: tuple[int, int]) -> tuple[slice, slice]:
    """The pixels whose partner lies inside the image."""
    rows, columns = translation
    return slice(max(-rows, 0), shape[0] - max(rows, 0)), slice(max(-columns, 0), shape[1] - max(columns, 0))


def entries(levels: Levels, translation: tuple[int, int]) -> Levels:
    """The entry that each pair falls in, at the places of ``first_pixels``."""
    rows, columns = translation
    first = levels[first_pixels(levels.shape, translation)]
    return first * np.uint16(LEVELS) + levels[first_pixels(levels.shape, (-rows, -columns))]


def glcms(levels: Levels) -> Matrices:
    """One normalised matrix for each translation."""
    pairs = [entries(levels, translation).ravel() for translation in TRANSLATIONS]
    return np.array([np.bincount(found, minlength=LEVELS**2) / found.size for found in pairs])
