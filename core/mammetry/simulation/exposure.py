"""The settings of one simulated exposure, and the geometry that follows from them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammetry.simulation.layout import Point


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """Lengths are in mm at the detector."""

    seed: int = 0
    dose: float = 1.0
    """Relative to an ordinary exposure."""
    blur: float = 0.06
    """The standard deviation of the Gaussian that blurs the picture, but not its noise."""
    noise_blur: float = 0.04
    """The standard deviation of the Gaussian that correlates quantum noise."""
    electronic_noise: float = 1.5
    """White noise, in grey levels, that does not depend on dose."""
    heel: float = 0.08
    """The fraction by which the beam weakens over the 120 mm nearest the film's left edge."""

    angle: float = 0.0
    """Degrees, clockwise on the screen."""
    mirrored: bool = False
    shift: Point = (0.0, 0.0)
    magnification: float = 1.05
    pixel_size: float = 0.1
    field: Point | None = None
    """The detector's width and height. By default it just holds the layout's view."""

    output: Literal["raw", "processed", "digitised"] = "raw"

    collimator: float = 0.0
    """The width of a shadow along the top, bottom and right edges."""
    raw_patch: float = 0.0
    """The side of a square of raw beam in the top right corner."""
    label: bool = False
    dust: int = 0
    dead_pixels: int = 0
    dead_lines: int = 0
    blotches: int = 0

    def __post_init__(self) -> None:
        if min(self.dose, self.pixel_size, self.magnification) <= 0:
            raise ValueError("dose, pixel_size and magnification must be positive")
        if self.output not in ("raw", "processed", "digitised"):
            raise ValueError("output must be raw, processed or digitised")


@dataclass(frozen=True)
class Geometry:
    """How the object maps to pixels, blur included. Exposures that share one share a projection."""

    width: int
    height: int
    pixel_size: float
    magnification: float
    angle: float
    mirrored: bool
    shift: Point
    blur: float

    @classmethod
    def of(cls, exposure: Exposure, view: Point) -> Self:
        cos, sin = abs(math.cos(math.radians(exposure.angle))), abs(math.sin(math.radians(exposure.angle)))
        width, height = exposure.field or (
            (view[0] * cos + view[1] * sin) * exposure.magnification + 2 * abs(exposure.shift[0]),
            (view[0] * sin + view[1] * cos) * exposure.magnification + 2 * abs(exposure.shift[1]),
        )
        return cls(
            2 * round(width / exposure.pixel_size / 2),
            2 * round(height / exposure.pixel_size / 2),
            exposure.pixel_size,
            exposure.magnification,
            exposure.angle,
            exposure.mirrored,
            (exposure.shift[0], exposure.shift[1]),
            exposure.blur,
        )

    @property
    def scale(self) -> float:
        """Pixels per mm of the object."""
        return self.magnification / self.pixel_size

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        """The 3 x 3 map from the object's mm to the film's pixels."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        matrix = np.eye(3)
        matrix[:2, :2] = self.scale * np.array([[cos, -sin], [sin, cos]]) * [-1 if self.mirrored else 1, 1]
        matrix[:2, 2] = (np.array([self.width, self.height]) - 1) / 2 + np.array(self.shift) / self.pixel_size
        return matrix

    def to_film(self, points: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.asarray(points, float) @ self.matrix[:2, :2].T + self.matrix[:2, 2])

    @cached_property
    def inverse(self) -> NDArray[np.float64]:
        """The 2 x 2 map from a step in pixels to a step on the object."""
        return np.linalg.inv(self.matrix[:2, :2]).astype(np.float64)

    def to_object(self, points: ArrayLike) -> NDArray[np.float64]:
        return np.asarray((np.asarray(points, float) - self.matrix[:2, 2]) @ self.inverse.T)
