"""Choosing the kernel for a measure, and the narrowest numbers in which it is exact."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.transport.checks import check_values
from mammetry.transport.fast.blocks import whole_numbers
from mammetry.transport.fast.bpm import bpm_distances
from mammetry.transport.fast.euclidean import euclidean_distances
from mammetry.transport.fast.movers import NORMALISED, PARTIAL, UNNORMALISED, mover_distances
from mammetry.transport.ground import Floats, step_costs
from mammetry.transport.options import Method

_MOVERS = {"normalised": NORMALISED, "unnormalised": UNNORMALISED, "partial": PARTIAL}


class FastSolver:
    """Distances from contiguous runs of pixels (pixels, scales, orientations) to the nearest example."""

    def __init__(self, examples: Floats, method: Method, rotations: int, fraction: float) -> None:
        self._examples, self._method, self._rotations, self._fraction = examples, method, rotations, fraction
        heaviest = examples.sum(axis=(1, 2)).max()
        self._whole = [
            narrowed
            for dtype in (np.uint16, np.uint32)
            if method == "bpm"
            and heaviest <= np.iinfo(dtype).max
            and (narrowed := whole_numbers(examples, dtype)) is not None
        ]

    def __call__(self, pixels: NDArray[Any]) -> Floats:
        flat = len(pixels), -1
        for examples in self._whole:
            if (narrowed := whole_numbers(pixels, examples.dtype.type)) is not None:
                return bpm_distances(examples, narrowed.reshape(flat), self._rotations)
        check_values(pixels)
        pixels = pixels.astype(np.float64, copy=False)
        if self._method in _MOVERS:
            measure, steps = _MOVERS[self._method], step_costs(*pixels.shape[1:])
            return mover_distances(self._examples, pixels, self._rotations, measure, self._fraction, steps)
        kernel = bpm_distances if self._method == "bpm" else euclidean_distances
        return kernel(self._examples, pixels.reshape(flat), self._rotations)
