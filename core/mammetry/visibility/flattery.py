"""How much too plain a detail looks on the very image in which it was found.

Its place was chosen where the noise helps most, and a faint one was found only because the noise helped.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def flattery(
    found: Sequence[float], threshold: float, freedoms: int, spread: float, missed: int | None
) -> NDArray[np.float64]:
    """The expected excess of each d' in a group over what fresh noise would give at the same place.

    ``freedoms`` parameters were fitted to each detail. The group's true d' scatter by the fraction ``spread``
    about one mean. ``missed`` details stayed under the threshold; None if their number is unknown.
    """
    seen = np.asarray(found, float)
    unsearched = np.sqrt(np.maximum(seen**2 - freedoms, 0))
    means = np.linspace(0, 1.5 * seen.max(), 300)[:, None]
    deviations = np.hypot(1, spread * means)
    gaps = (math.sqrt(threshold**2 - freedoms) - means) / deviations
    under = np.vectorize(math.erfc)(-gaps / math.sqrt(2)).clip(1e-300, 2 - 1e-12) / 2
    likelihood = np.sum(
        -(((unsearched - means) / deviations) ** 2) / 2 - np.log(deviations), axis=1, keepdims=True
    )
    likelihood += -len(seen) * np.log1p(-under) if missed is None else missed * np.log(under)
    weights = np.exp(likelihood - likelihood.max())
    luck = np.sum(weights * (unsearched.mean() - means) / deviations**2) / weights.sum()
    return np.asarray(np.minimum(freedoms / seen + max(luck, 0), seen))
