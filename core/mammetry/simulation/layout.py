"""What lies in the beam. Lengths are in mm on the object, and attenuations are minus log transmission."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

Point = tuple[float, float]

BLOCK = 3.0
"""The attenuation of about 45 mm of PMMA at 20 keV, which stands in for a compressed breast."""


@dataclass(frozen=True)
class Detail:
    """A small object. ``size`` is its diameter and ``contrast`` its attenuation where it is thickest."""

    kind: str
    group: str
    shape: Literal["sphere", "rod", "disk", "lens"]
    x: float
    y: float
    size: float
    contrast: float
    length: float = 0.0
    angle: float = 0.0
    """A rod's direction, in degrees from the x axis towards the y axis."""
    arc: float = 1.0
    """The fraction of a round detail that is present, as a sector that starts at ``angle``."""


@dataclass(frozen=True)
class Group:
    """A named place, at the middle of its details."""

    kind: str
    name: str
    x: float
    y: float


@dataclass(frozen=True)
class Slab:
    """A polygon of even thickness. A negative attenuation makes a cavity in the slab under it."""

    outline: tuple[Point, ...]
    attenuation: float


@dataclass(frozen=True)
class Tissue:
    """Breast-like texture inside a polygon."""

    outline: tuple[Point, ...]
    seed: int
    strength: float
    """The standard deviation of the texture's attenuation."""
    attenuation: float = 0.0
    taper: float = 0.0
    """The distance from the outline over which the tissue rounds off, as a breast does."""


@dataclass(frozen=True)
class Layout:
    """A phantom or breast. The origin lies on the beam's axis until an exposure shifts it."""

    view: Point
    """The width and height, about the origin, that a film takes in by default."""
    slabs: tuple[Slab, ...] = ()
    tissue: Tissue | None = None
    groups: tuple[Group, ...] = ()
    details: tuple[Detail, ...] = ()
    cavity: Point | None = None
    """The centre of the cavity in which contrast-to-noise is measured."""

    def without(self, kind: str | None = None, group: str | None = None, keep: int = 0) -> Self:
        """Leave out the details of a kind, of a group or all, bar the first ``keep`` of each group."""
        seen = Counter[tuple[str, str]]()
        details = []
        for detail in self.details:
            seen[detail.kind, detail.group] += 1
            chosen = kind in (None, detail.kind) and group in (None, detail.group)
            if not chosen or seen[detail.kind, detail.group] <= keep:
                details.append(detail)
        return replace(self, details=tuple(details))

    def changed(
        self,
        kind: str,
        group: str,
        *,
        dx: float = 0.0,
        dy: float = 0.0,
        length: float | None = None,
        contrast: float = 1.0,
        arc: float = 1.0,
    ) -> Self:
        """Move a group, set the length of its rods or the arc of its round details, or scale its contrast."""
        groups = tuple(
            replace(g, x=g.x + dx, y=g.y + dy) if (g.kind, g.name) == (kind, group) else g
            for g in self.groups
        )
        details = tuple(
            replace(
                d,
                x=d.x + dx,
                y=d.y + dy,
                length=d.length if length is None else length,
                contrast=d.contrast * contrast,
                arc=d.arc * arc,
            )
            if (d.kind, d.group) == (kind, group)
            else d
            for d in self.details
        )
        return replace(self, groups=groups, details=details)

    def plus(self, *details: Detail) -> Self:
        return replace(self, details=self.details + details)


def rectangle(width: float, height: float, x: float = 0.0, y: float = 0.0) -> tuple[Point, ...]:
    return tuple((x + i * width / 2, y + j * height / 2) for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1)))


def sweep(centre: Point, radii: Point, start: float = 0.0, stop: float = 360.0) -> tuple[Point, ...]:
    """Points along an ellipse between two angles in degrees."""
    angles = np.radians(np.linspace(start, stop, 181))
    xs, ys = centre[0] + radii[0] * np.cos(angles), centre[1] + radii[1] * np.sin(angles)
    return tuple(zip(xs.tolist(), ys.tolist(), strict=True))
