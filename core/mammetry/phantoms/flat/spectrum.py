"""The noise power spectrum of a flat field, from half-overlapping tiles."""

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image

_TILE = 128
_BAND = 0.25
"""The width of a frequency band, in cycles per mm."""


def noise_power(noise: Image, usable: Image, pixel_size: float) -> NDArray[np.float64] | None:
    """Rows of frequency (cycles/mm) and power (value² mm²): over all directions, along x, and along y.

    ``noise`` has no trend left. The axes and the lines beside them are left out, as they hold the
    detector's row and column noise. None if no whole tile is usable.
    """
    window = np.outer(np.hanning(_TILE), np.hanning(_TILE))
    power, count = np.zeros((_TILE, _TILE // 2 + 1)), 0
    for top in range(0, noise.shape[0] - _TILE + 1, _TILE // 2):
        for left in range(0, noise.shape[1] - _TILE + 1, _TILE // 2):
            tile = np.s_[top : top + _TILE, left : left + _TILE]
            if usable[tile].all():
                power += np.abs(np.fft.rfft2(noise[tile] * window)) ** 2
                count += 1
    if count == 0:
        return None
    power *= pixel_size**2 / np.square(window).sum() / count
    spacing = 1 / (_TILE * pixel_size)
    across, down = np.meshgrid(np.arange(_TILE // 2 + 1), np.abs(np.fft.fftfreq(_TILE, 1 / _TILE)))
    width = max(_BAND, 3 * spacing)
    bands = np.rint(np.hypot(across, down) * spacing / width).astype(int)
    last = int(0.5 / pixel_size / width - 0.5)
    off_axes = (across > 1) & (down > 1)
    curves = [
        np.bincount(bands[part], power[part])[1 : last + 1] / np.bincount(bands[part])[1 : last + 1]
        for part in (off_axes, off_axes & (down <= 7), off_axes & (across <= 7))
    ]
    return np.column_stack([np.arange(1, last + 1) * width, *curves])


def banding(noise: Image, usable: Image) -> float:
    """The deviation of the rows' or the columns' means, whichever is more, beyond what noise gives them.

    It shows grid lines and other stripes, which are too many to stand out one by one.
    """
    kept = noise * usable
    variance, excess = float(np.square(kept).sum(dtype=np.float64) / usable.sum()), [0.0]
    for axis in (0, 1):
        counts = usable.sum(axis=axis)
        means = kept.sum(axis=axis, dtype=np.float64)[counts > 0] / counts[counts > 0]
        excess.append(float(np.mean(means**2 - variance / counts[counts > 0])))
    return float(np.sqrt(max(excess)))
