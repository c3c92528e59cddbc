"""Whatever stands out of the wax and is none of its objects."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from mammetry.blocks import Image, grow
from mammetry.phantoms.acr.fibres import line_template
from mammetry.phantoms.acr.masses import rim_template
from mammetry.phantoms.acr.sites import Sighting, Site
from mammetry.phantoms.acr.wax import Grid, Wax
from mammetry.phantoms.result import Mark
from mammetry.visibility.shapes import Shape, cover
from mammetry.visibility.statistics import search_threshold

_FALSE_ALARMS = 1e-3
"""For each of the two searches of the whole insert."""
_CLEARANCE_MM = 2.5
_EDGE_MM = 3.0
_GLIMPSE = 8.0
_LINE_MM = (0.7, 6.0)
_ANGLES = np.arange(0, 180, 22.5).tolist()
_BLOTCH_RADII_MM = (1.5, 3.0)


@dataclass(frozen=True)
class Artefact:
    kind: str
    """The kind of object that it resembles (fibre, specks or mass), or "line" for a dead row or column."""
    shape: Shape
    z: float
    """Negative if it is less dense than the wax, as no object is."""

    @property
    def mark(self) -> Mark:
        name = {"fibre": "streak", "specks": "spot", "mass": "blotch"}.get(self.kind, self.kind)
        points = list(self.shape.ends) if self.shape.length else []
        return Mark(kind=name, x=self.shape.x, y=self.shape.y, radius=self.shape.radius, points=points)


def without(grid: Grid, objects: Sequence[Shape], per_mm: float) -> Grid:
    """The grid with the objects wiped, and the halo that processing may draw round them."""
    large = [grid.under(shape) for shape in objects if shape.length or shape.radius > 0.5 * per_mm]
    return replace(
        grid, image=grid.image * ~cover(large, grid.image.shape, _CLEARANCE_MM * per_mm / grid.side)
    )


def find_artefacts(wax: Wax, sightings: Mapping[Site, Sighting], per_mm: float) -> list[Artefact]:
    """Dead lines, then streaks and blotches, then spots, each plainest first."""
    spots, objects = wax.spots, [shape for sighting in sightings.values() for shape in sighting.shapes]
    plain = np.abs(spots.z) > search_threshold(2 * spots.area * spots.roughness, _FALSE_ALARMS)
    for shape in objects:
        plain &= _distances(spots.places, shape) > shape.radius + 0.7 * per_mm
    found = [
        Artefact("specks", Shape(x, y, 0.3 * per_mm), z)
        for (x, y), z in zip(spots.places[plain].tolist(), spots.z[plain].tolist(), strict=True)
    ]
    missed = [site for site, sighting in sightings.items() if not sighting.shapes]
    lines = [Artefact("line", line, 0.0) for line in wax.lines]
    return lines + [
        artefact
        for artefact in _larger(without(wax.coarse, objects, per_mm), spots.area, per_mm) + found
        if not any(_could_be(artefact, site) for site in missed)
    ]


def _could_be(artefact: Artefact, site: Site) -> bool:
    """Whether it may be a glimpse of an object that was just too faint to find."""
    near = math.dist(artefact.shape[:2], site.place) < site.radius + site.reach
    return near and artefact.kind == site.kind and 0 < artefact.z < _GLIMPSE


def _distances(places: Image, shape: Shape) -> Image:
    offsets, half = (places - (shape.x, shape.y)) @ (1, 1j), complex(shape.dx, shape.dy)
    return np.asarray(np.abs(offsets - half * (offsets / half).real.clip(-1, 1) if half else offsets))


def _larger(grid: Grid, area: float, per_mm: float) -> list[Artefact]:
    """Streaks and blotches: each connected area where a line or a disk stands out."""
    cells = per_mm / grid.side
    width, length = _LINE_MM
    templates = [line_template(width * cells, length * cells, angle, cells) for angle in _ANGLES]
    templates += [rim_template(radius * cells, cells) for radius in _BLOTCH_RADII_MM]
    responses = np.array(
        [
            cv2.filter2D(grid.image, -1, grid.standardised(each), borderType=cv2.BORDER_CONSTANT)
            for each in templates
        ]
    )
    # The background is least sure along the edges of the wax.
    strength = np.abs(responses).max(axis=0) * (grid.depth > _EDGE_MM * cells)
    least = search_threshold(2 * len(templates) * area, _FALSE_ALARMS)
    if strength.max() < least:
        return []
    count, labels = cv2.connectedComponents(grow(strength > least, 2 * cells).view(np.uint8))
    found = []
    for label in range(1, min(count, 100)):
        rows, columns = np.nonzero((labels == label) & (strength > least))
        which, peak = divmod(int(np.abs(responses[:, rows, columns]).argmax()), len(rows))
        z = float(responses[which, rows[peak], columns[peak]])
        x, y = grid.to_film((columns[peak], rows[peak])).tolist()
        if which >= len(_ANGLES):
            found.append(Artefact("mass", Shape(x, y, _BLOTCH_RADII_MM[which - len(_ANGLES)] * per_mm), z))
            continue
        core = strength[rows, columns] > abs(z) / 2
        (x, y), (long, short), angle = cv2.minAreaRect(
            grid.to_film(np.column_stack([columns, rows])[core]).astype("f4")
        )
        angle, half = math.radians(angle if long >= short else angle + 90), max(long, short, 2 * per_mm) / 2
        shape = Shape(x, y, width * per_mm / 2, half * math.cos(angle), half * math.sin(angle))
        found.append(Artefact("fibre", shape, z))
    return sorted(found, key=lambda artefact: -abs(artefact.z))
