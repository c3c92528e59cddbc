"""Signatures as the sieve leaves them: one image for each orientation and band."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mammetry.sieve.lines import LANES


@dataclass(frozen=True)
class Planes:
    values: NDArray[Any]
    """(orientations, bands, height, width), with a margin of LANES that means nothing at each side."""

    def take(self, pixels: NDArray[np.intp], out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The signatures (pixels, bands, orientations) of some pixels, numbered row by row."""
        orientations, bands, _, pitch = self.values.shape
        if out is None:
            out = np.empty((len(pixels), bands, orientations), self.values.dtype)
        places = pixels + pixels // (pitch - 2 * LANES) * (2 * LANES) + LANES
        _interleave(self.values.reshape(orientations, bands, -1), places.view(np.uintp), out)
        return out


@njit(nogil=True, cache=True)
def _interleave(planes: NDArray[Any], places: NDArray[np.uintp], out: NDArray[Any]) -> None:
    """Copy a short run of pixels at a time, so that what is read and what is written stay in the cache."""
    for start in range(0, len(places), 128):
        run = range(np.uintp(start), np.uintp(min(start + 128, len(places))))
        for band in range(out.shape[1]):
            for orientation in range(out.shape[2]):
                for n in run:
                    out[n, band, orientation] = planes[orientation, band, places[n]]
