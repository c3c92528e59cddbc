"""Films whose contents are known."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from mammetry import Film, simulation

SPOTS = [(40, 50), (150, 45), (100, 130), (60, 170)]


def patch(seed=0, shape=(200, 190)):
    """Noise, with a spot at each of SPOTS and a line down the column 170."""
    y, x = np.indices(shape)
    pixels = 100 + 6 * gaussian_filter(np.random.default_rng(seed).normal(size=shape), 0.7)
    for u, v in SPOTS:
        pixels += 60 * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 4)
    pixels += 40 * np.exp(-((x - 170) ** 2) / 4)
    return np.rint(pixels).astype(np.uint8)


@cache
def mammogram(seed=0, pixel_size=0.2, output="processed"):
    return simulation.expose(
        simulation.breast(seed), seed=seed, pixel_size=pixel_size, output=output, label=True
    )


def places(shot, kind, groups="ABCDEF"):
    chosen = [group for group in shot.groups if group.kind == kind and group.name in groups]
    return [(round(detail.x), round(detail.y)) for group in chosen for detail in group.details]


def share_found(search, points, within, top=None):
    found = np.array([(match.x, match.y) for match in search.matches[:top]])
    return np.mean([np.hypot(*(found - point).T).min() <= within for point in points])


def film(pixels, pixel_size=0.2):
    return Film(pixels, pixel_size)
