"""The paper's texture analysis of a group of particles, from nothing but the film and the result's places.

The overlay calls it too, so that its perturbation maps are the very ones that were graded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mammetry import texture
from mammetry.blocks import Image, crop
from mammetry.phantoms.result import DetailScore, GroupScore, Mark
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
    middle = np.mean([(detail.x, detail.y) for detail in group.details] or [(group.x, group.y)], axis=0)
    left, top = np.rint(middle - 1.5 * side).astype(int).tolist()
    around = crop(film, left, top, 3 * side, 3 * side).astype(np.float32) * sign
    _mend(around, [shape_of(mark).moved(-left, -top) for mark in marks])

    busy = np.array(
        [shape_of(detail).spread(5) for other in groups if other is not group for detail in other.details]
    )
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


def shape_of(thing: DetailScore | Mark) -> Shape:
    ends = thing.points if isinstance(thing, Mark) else thing.ends
    x, y = ends[-1] if ends else (thing.x, thing.y)
    return Shape(thing.x, thing.y, thing.radius, x - thing.x, y - thing.y)


def _mend(image: Image, defects: list[Shape]) -> None:
    """Cover each defect with the pixels beside it, which keeps the noise as it was."""
    half = len(image) / 2
    for shape in defects:
        if abs(shape.x - half) < half + abs(shape.dx) and abs(shape.y - half) < half + abs(shape.dy):
            patch, axis = shape.footprint(), 0 if shape.dx else 1
            step = (patch.values.shape[axis] + 3) * (1 if shape[1 - axis] < half else -1)
            under, inside = patch.on(image)
            np.copyto(under, patch.on(np.roll(image, -step, axis))[0], where=inside)
