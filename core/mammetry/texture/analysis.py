"""The paper's method from end to end, for one region."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.texture import tiles
from mammetry.texture.glcm import Levels, Matrices, glcms
from mammetry.texture.perturbation import beyond_chance, delta_plus, mgld, perturbation, perturbation_image

FALSE_PIXELS = 0.001
"""The fraction of a plain tile that the threshold lets through."""

_LEAST_SIDE = 8
_THRESHOLD_TILES = 4


@dataclass(frozen=True, eq=False)
class Texture:
    features: dict[str, float]
    """The paper's ``delta_plus`` and ``mgld``, and the forms of them that carry from one unit to another.

    ``delta_plus_excess`` is what is left over that of a plain tile, and ``mgld_normalised`` is in units of
    the noise.
    """
    perturbation: NDArray[np.float32]
    segmented: NDArray[np.bool_]
    threshold: float
    neighbours: int
    """How many of the tiles were plain enough to use."""


def analyse(region: NDArray[Any], neighbours: Sequence[NDArray[Any]]) -> Texture:
    """Segment and measure the particles in a region, against tiles of the same shape from around it.

    Values rise with density. Tiles that hold an edge or a detail are left out.
    """
    if len(neighbours) < tiles.LEAST_TILES or min(region.shape) < _LEAST_SIDE:
        raise ValueError(f"texture needs {tiles.LEAST_TILES} neighbours, {_LEAST_SIDE} pixels or more a side")
    flat = tiles.flatten(tiles.dither(np.array([region, *neighbours], np.float32)))
    around = tiles.plain(flat[1:])
    noise = float(around.std()) or 1.0
    levels, levels_around = tiles.quantise(flat[0], noise), tiles.quantise(around, noise)

    own, theirs = glcms(levels), np.array([glcms(tile) for tile in levels_around])
    background = theirs.mean(axis=0)
    image = _image(levels, own, background)

    # Each plain tile, set against the others, shows what noise alone gives: the threshold and the floor.
    others = np.maximum(theirs.sum(axis=0) - theirs, 0) / (len(theirs) - 1)
    chance = list(map(_image, levels_around[:_THRESHOLD_TILES], theirs, others))
    threshold = float(np.quantile(chance, 1 - FALSE_PIXELS))
    segmented = image > threshold
    difference = mgld(flat[0], segmented)
    features = {
        "delta_plus": float(delta_plus(own, background).mean()),
        "mgld": difference,
        "delta_plus_excess": float((delta_plus(own, others) - delta_plus(theirs, others)).mean()),
        "mgld_normalised": difference / noise,
    }
    return Texture(features, image, segmented, threshold, len(around))


def _image(levels: Levels, own: Matrices, background: Matrices) -> NDArray[np.float32]:
    return perturbation_image(levels, perturbation(beyond_chance(own, background, levels.size), background))
