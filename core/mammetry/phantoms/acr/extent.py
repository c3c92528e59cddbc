"""How much of a fibre's length, or of a mass's border, a film shows.

Two things limit it: how far the object runs without a break, and how much of that run stands clear of noise.
"""

import math
from statistics import NormalDist

import numpy as np

from mammetry.blocks import Image

_PARTS = 8
_CLEAR = NormalDist().inv_cdf(0.999)
"""An eighth of an object shows if noise alone would stand out as much only once in a thousand."""
_SHORTER = 13.8
"""Chi-squared at 99.9%, for two ends: the evidence needed that an object is not whole."""
_BREAK = 3.0
"""Standard deviations by which a stretch must fall short of half the object's contrast to be a break."""


def visible_share(profile: Image, whole: int, window: int, level: float) -> float:
    """The share that shows of an object which, when whole, raises ``whole`` samples by about ``level``.

    ``profile`` has noise of unit variance. A break is at least ``window`` samples long. The share is what the
    run's mean contrast would show on average, which is far steadier than a count of its parts on one film.
    """
    smooth = np.convolve(profile, np.ones(window) / window, "same")
    breaks = np.concatenate([[0], np.cumsum(smooth < level / 2 - _BREAK / math.sqrt(window))])
    sums = np.concatenate([[0], np.cumsum(profile)])
    lengths = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    evidence = np.maximum(sums - sums[:, None], 0) ** 2 / np.maximum(lengths, 1)
    evidence[(lengths <= 0) | (breaks != breaks[:, None])] = 0
    best, length = float(evidence.max()), int(lengths.flat[evidence.argmax()])
    if (entire := float(evidence.diagonal(whole).max())) > max(0, best - _SHORTER):
        best, length = entire, whole
    if best == 0:
        return 0.0
    return length / whole * NormalDist().cdf(math.sqrt(best * whole / _PARTS / length) - _CLEAR)
