"""Choosing the kernel for a measure, and the narrowest numbers in which it is exact."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.transport.checks import check_values
from mammetry.transport.fast.blocks import whole_numbers
from mammetry.transport.fast.bpm import bpm_distances
from mammetry.transport.fast.euclidean import euclidean_distances
from mammetry.transport.fast.movers import NORMALISED, PARTIAL, UNNORMALISED, cost_table, mover_distances
from mammetry.transport.ground import Floats
from mammetry.transport.options import Method

_MOVERS = {"normalised": NORMALISED, "unnormalised": UNNORMALISED, "partial": PARTIAL}


class FastSolver:
    """Distances from pixels (pixels, bins), in C or F order, to the nearest example."""

    def __init__(self, examples: Floats, method: Method, rotations: int, fraction: float) -> None:
        # Most pixels are faint, so the lightest example sets the distance for the rest to beat.
        examples = examples[examples.sum(axis=(1, 2)).argsort()]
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
        if self._method in _MOVERS:
            check_values(pixels)
            examples, table = (
                self._examples.reshape(len(self._examples), -1),
                cost_table(*self._examples.shape[1:]),
            )
            pixels = np.ascontiguousarray(pixels, np.float64)
            return mover_distances(
                examples, pixels, self._rotations, _MOVERS[self._method], self._fraction, table
            )
        planar = not pixels.flags.c_contiguous
        values = pixels.T if planar else pixels
        for examples in self._whole:
            if (narrowed := whole_numbers(values, examples.dtype.type)) is not None:
                return bpm_distances(examples, narrowed, planar, self._rotations)
        check_values(values)
        kernel = bpm_distances if self._method == "bpm" else euclidean_distances
        return kernel(self._examples, values.astype(np.float64, copy=False), planar, self._rotations)
