"""Where a rigid phantom lies on a film."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammetry.records import Record

Points = NDArray[np.float64]
"""Places as (..., 2), x before y."""


class Pose(Record):
    """Carries the phantom's millimetres to the film's pixels: mirror x, turn, scale, then shift.

    Pixel centres lie at whole numbers. y runs down, so a positive rotation is clockwise on a monitor.
    """

    x: float
    y: float
    rotation: float
    """Degrees, from -180 to 180."""
    pixels_per_mm: float
    mirrored: bool = False

    @classmethod
    def from_matrix(cls, matrix: NDArray[Any]) -> Self:
        """The pose of a 2 x 3 similarity matrix."""
        (a, b, x), (c, d, y) = matrix.tolist()
        rotation = math.degrees(math.atan2(-b, d))
        return cls(x=x, y=y, rotation=rotation, pixels_per_mm=math.hypot(b, d), mirrored=a * d < b * c)

    @property
    def matrix(self) -> NDArray[np.float64]:
        angle, hand = math.radians(self.rotation), -1 if self.mirrored else 1
        cos, sin = self.pixels_per_mm * math.cos(angle), self.pixels_per_mm * math.sin(angle)
        return np.array([[hand * cos, -sin, self.x], [hand * sin, cos, self.y]])

    def to_film(self, points: ArrayLike) -> Points:
        matrix = self.matrix
        return np.asarray(np.asarray(points) @ matrix[:, :2].T + matrix[:, 2])

    def to_phantom(self, points: ArrayLike) -> Points:
        matrix = self.matrix
        return np.asarray((np.asarray(points) - matrix[:, 2]) @ matrix[:, :2] / self.pixels_per_mm**2)

    def sample(
        self, image: NDArray[Any], corner: ArrayLike, shape: tuple[int, int], step: float
    ) -> NDArray[Any]:
        """The image upright in the phantom's frame, on a grid of ``step`` mm that starts at ``corner`` mm.

        Values are interpolated linearly, so smooth the image first if ``step`` spans several pixels.
        Places outside the image are 0.
        """
        import cv2

        matrix = np.column_stack([self.matrix[:, :2] * step, self.to_film(corner)])
        return cv2.warpAffine(image, matrix, shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
