"""The one shape that stands for every detail."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image


class Shape(NamedTuple):
    """All places within ``radius`` of the segment (x, y) +- (dx, dy): a particle, a disk or a line."""

    x: float
    y: float
    radius: float
    dx: float = 0.0
    dy: float = 0.0

    @property
    def length(self) -> float:
        return 2 * math.hypot(self.dx, self.dy)

    @property
    def ends(self) -> tuple[tuple[float, float], tuple[float, float]]:
        return (self.x - self.dx, self.y - self.dy), (self.x + self.dx, self.y + self.dy)

    def moved(self, x: float, y: float) -> Self:
        return self._replace(x=self.x + x, y=self.y + y)

    def mapped(self, matrix: NDArray[Any]) -> Self:
        """The shape under a 2 x 3 similarity matrix."""
        (a, b, x), (c, d, y) = matrix.tolist()
        return type(self)(
            a * self.x + b * self.y + x,
            c * self.x + d * self.y + y,
            self.radius * math.hypot(a, c),
            a * self.dx + b * self.dy,
            c * self.dx + d * self.dy,
        )

    def spread(self, count: int) -> NDArray[np.float64]:
        """Places spread evenly along a line, or over the inner part of a round shape."""
        if self.length:
            return np.asarray(self[:2] + np.linspace(-0.95, 0.95, count)[:, None] * self[3:])
        turn, out = 2.4 * np.arange(count), 0.85 * self.radius * np.sqrt(np.linspace(0, 1, count))
        return np.column_stack([self.x + out * np.cos(turn), self.y + out * np.sin(turn)])

    def distances(self, margin: float) -> tuple[int, int, Image]:
        """Left, top, and each pixel's distance from the segment, over a box ``margin`` beyond the shape."""
        wide, tall = abs(self.dx) + self.radius + margin, abs(self.dy) + self.radius + margin
        left, top = math.floor(self.x - wide), math.floor(self.y - tall)
        x = np.arange(math.ceil(self.x + wide) - left + 1, dtype=np.float32) + np.float32(left - self.x)
        y = np.arange(math.ceil(self.y + tall) - top + 1, dtype=np.float32) + np.float32(top - self.y)
        y = y[:, None]
        if self.dx or self.dy:
            half = self.length / 2
            cos, sin = float(self.dx / half), float(self.dy / half)
            x, y = np.maximum(np.abs(x * cos + y * sin) - half, 0), y * cos - x * sin
        return left, top, np.sqrt(x * x + y * y)

    def template(self, softness: float) -> "Patch":
        """The shape at unit contrast, blurred about as by a Gaussian of ``softness`` pixels."""
        left, top, distance = self.distances(3.5 * softness)
        steep, radius = 0.85 / float(softness), float(self.radius)
        return Patch(
            left, top, (np.tanh((radius - distance) * steep) + np.tanh((radius + distance) * steep)) / 2
        )

    def footprint(self, margin: float = 0.0) -> "Patch":
        """The pixels within ``margin`` of the shape."""
        left, top, distance = self.distances(margin)
        return Patch(left, top, distance <= self.radius + margin)


class Patch(NamedTuple):
    """A small array that lies somewhere on an image, and perhaps partly off it."""

    left: int
    top: int
    values: Image

    def on(self, image: Image) -> tuple[Image, Image]:
        """Views of the image and of the patch where they overlap."""
        height, width = self.values.shape
        top, left = max(self.top, 0), max(self.left, 0)
        under = image[top : max(self.top + height, 0), left : max(self.left + width, 0)]
        return under, self.values[top - self.top :, left - self.left :][: under.shape[0], : under.shape[1]]

    def dot(self, image: Image) -> float:
        return float(np.einsum("ij,ij->", *self.on(image)))


def cover(shapes: Iterable[Shape], size: tuple[int, ...], margin: float) -> Image:
    """A mask of everything within ``margin`` of the shapes."""
    mask = np.zeros(size, bool)
    for shape in shapes:
        under, inside = shape.footprint(margin).on(mask)
        under |= inside
    return mask


def join(patches: list[Patch]) -> Patch:
    """The sum of the patches."""
    left, top = min(patch.left for patch in patches), min(patch.top for patch in patches)
    width = max(patch.left + patch.values.shape[1] for patch in patches) - left
    height = max(patch.top + patch.values.shape[0] for patch in patches) - top
    total = np.zeros((height, width), np.float32)
    for patch in patches:
        under, values = Patch(patch.left - left, patch.top - top, patch.values).on(total)
        under += values
    return Patch(left, top, total)
