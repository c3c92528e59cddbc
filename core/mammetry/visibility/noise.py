"""The noise of a film, measured on the film itself."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image

_TILE_MM = 12.8


@dataclass(frozen=True, eq=False)
class NoiseSpectrum:
    """The noise power spectrum, averaged over directions so that it does not depend on the phantom's pose."""

    frequencies: NDArray[np.float64]
    """Cycles a pixel."""
    power: NDArray[np.float64]
    """Scaled so that white noise has its variance at every frequency."""
    pixel_size: float
    pixels: int
    """How many pixels it rests on."""

    @classmethod
    def measure(cls, flat: Image, usable: Image, pixel_size: float) -> Self:
        """From an image with no background left, where ``usable`` marks the pixels that hold only noise."""
        side = min(cv2.getOptimalDFTSize(round(_TILE_MM / pixel_size)), *flat.shape)
        total, pixels = np.zeros((side, side), np.float32), 0
        tiles = [
            np.s_[top : top + side, left : left + side]
            for top in range(0, flat.shape[0] - side + 1, side)
            for left in range(0, flat.shape[1] - side + 1, side)
        ]
        counts = [int(np.count_nonzero(usable[tile])) for tile in tiles]
        for tile, count in zip(tiles, counts, strict=True):
            if count >= max(counts) / 3:
                total += power_spectrum(flat[tile] * usable[tile])
                pixels += count
        rings = np.rint(radial_frequencies(side) * side).astype(np.intp).ravel()
        sizes = np.bincount(rings)
        frequencies = np.bincount(rings, radial_frequencies(side).ravel()) / sizes
        power = np.bincount(rings, total.ravel()) / sizes / max(pixels, 1)
        return cls(frequencies[1:], power[1:], pixel_size, pixels)

    def on_grid(self, side: int) -> Image:
        """The power at each entry of a ``side`` x ``side`` Fourier transform."""
        return np.interp(radial_frequencies(side), self.frequencies, self.power)


def power_spectrum(image: Image) -> Image:
    parts: Image = cv2.dft(image.astype(np.float32, copy=False), flags=cv2.DFT_COMPLEX_OUTPUT)
    parts *= parts
    return np.asarray(parts[..., 0] + parts[..., 1])


@lru_cache(maxsize=8)
def radial_frequencies(side: int) -> Image:
    """Cycles a pixel at each entry of a square Fourier transform."""
    along = np.fft.fftfreq(side)
    return np.asarray(np.hypot(along, along[:, None]))
