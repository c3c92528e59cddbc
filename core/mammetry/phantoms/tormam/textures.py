"""The paper's texture analysis of a group of particles, from nothing but the film and the result's places.

The overlay calls it too, so that its perturbation maps are the very ones that were graded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mammetry import texture
from mammetry.blocks import Image, crop
from mammetry.phantoms.result import GroupScore, Mark
from mammetry.visibility.shapes import Shape

REGION_MM = 8.0
"""As in the paper. The features depend on the region's size, so it is the same for every group."""


class Region(NamedTuple):
    left: int
    top: int
    texture: texture.Texture


def particle_texture(
    film: Image,
    sign: int,
    per_mm: float,
    group: GroupScore,
    groups: Sequence[GroupScore],
    marks: Sequence[Mark],
) -> Region | None:
    """None if the region, or all but one of its neighbours, is off the film."""
    side = round(REGION_MM * per_mm)
    middle = np.mean([(detail.x, detail.y) for detail in group.details or [group]], axis=0)
    left, top = np.rint(middle - 1.5 * side).astype(int).tolist()
    around = crop(film, left, top, 3 * side, 3 * side).astype(np.float32) * sign
    _mend(around, [Shape(mark.x - left, mark.y - top, mark.radius) for mark in marks])

    lines = [
        detail.ends or [(detail.x, detail.y)]
        for other in groups
        if other is not group
        for detail in other.details
    ]
    busy = np.array([place for ends in lines for place in np.linspace(ends[0], ends[-1], 2 * len(ends) - 1)])
    taken = {tuple(cell) for cell in ((busy.reshape(-1, 2) - (left, top)) // side).tolist()}
    tiles = {
        (column, row): around[row * side : (row + 1) * side, column * side : (column + 1) * side]
        for row in range(3)
        for column in range(3)
        if 0 <= left + column * side <= film.shape[1] - side and 0 <= top + row * side <= film.shape[0] - side
    }
    region = tiles.pop((1, 1), None)
    if region is None or len(tiles) < 2:
        return None
    free = [tile for cell, tile in tiles.items() if cell not in taken]
    return Region(
        left + side, top + side, texture.analyse(region, free if len(free) > 2 else list(tiles.values()))
    )


def _mend(image: Image, defects: list[Shape]) -> None:
    """Cover each defect with the pixels beside it, which keeps the noise as it was."""
    near = [shape for shape in defects if 0 <= shape.x < image.shape[1] and 0 <= shape.y < image.shape[0]]
    for shape in near:
        patch = shape.footprint()
        step = patch.values.shape[1] * (1 if shape.x < image.shape[1] / 2 else -1)
        beside = np.roll(image, -step, axis=1)
        under, inside = patch.on(image)
        np.copyto(under, patch.on(beside)[0], where=inside)
