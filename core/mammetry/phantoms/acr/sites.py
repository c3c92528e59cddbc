"""Where each object should lie on a film, and what was seen there. Places are film pixels."""

import math
from dataclasses import dataclass, field
from string import ascii_uppercase

import numpy as np

from mammetry.phantoms.definition import AcrDefinition, Fibres, Series, Specks, Target
from mammetry.registration.pose import Points, Pose
from mammetry.visibility.shapes import Shape

FALSE_ALARMS = 2e-6
"""The chance that noise passes for one object, its search allowed for."""


@dataclass(frozen=True, eq=False)
class Site:
    kind: str
    name: str
    series: Series
    target: Target
    place: Points
    angle: float | None
    """Of a fibre on the film, in degrees."""
    pattern: Points
    """Of specks: each one's offset from ``place``. It may be empty."""
    per_mm: float
    reach: float
    """How far from ``place`` the object may lie."""

    @property
    def radius(self) -> float:
        """Of a circle that holds the object if it is exactly in place."""
        if isinstance(self.series, Specks):
            return (self.series.radius + 0.5) * self.per_mm
        span = self.series.length if isinstance(self.series, Fibres) else self.target.diameter
        return span / 2 * self.per_mm

    @property
    def shapes(self) -> list[Shape]:
        """The object exactly in place."""
        x, y = self.place.tolist()
        if self.kind == "mass":
            return [Shape(x, y, self.radius)]
        radius = self.target.size / 2 * self.per_mm
        if self.kind == "fibre":
            angle = math.radians(self.angle or 0)
            return [Shape(x, y, radius, self.radius * math.cos(angle), self.radius * math.sin(angle))]
        return [Shape(x + dx, y + dy, radius) for dx, dy in self.pattern.tolist() or [(0, 0)]]

    @property
    def expected(self) -> float:
        """The d' on an ordinary film, from how the signal of each kind grows with its size."""
        largest = self.series.objects[0]
        ratio = self.target.size / largest.size
        if self.kind == "mass":
            return float(self.series.reference * ratio * (self.target.diameter / largest.diameter) ** 0.5)
        return float(self.series.reference * ratio ** (1.5 if self.kind == "fibre" else 2.5))


@dataclass(frozen=True)
class Sighting:
    """What a search found. With nothing there, it has no shapes."""

    amount: float = 0.0
    """What the rule asks about: mm of a fibre, the number of specks, or the share of a mass's border."""
    z: float = 0.0
    """How many standard deviations the object stands out. For specks, the faintest one."""
    shapes: list[Shape] = field(default_factory=list)


def sites_of(definition: AcrDefinition, pose: Pose) -> list[Site]:
    turn = pose.matrix[:, :2]
    sites = []
    for kind, series in definition.series.items():
        pattern = np.reshape(series.pattern if isinstance(series, Specks) else [], (-1, 2)) @ turn.T
        for name, target in zip(ascii_uppercase, series.objects, strict=False):
            angle = target.angle
            if angle is not None:
                angle = (pose.rotation + (-angle if pose.mirrored else angle)) % 180
            place, reach = pose.to_film(target.place), definition.tolerance * pose.pixels_per_mm
            sites.append(Site(kind, name, series, target, place, angle, pattern, pose.pixels_per_mm, reach))
    return sites
