"""Rectangles of pixels."""

from typing import NamedTuple, Self

from mammetry.errors import InvalidRequest


class Region(NamedTuple):
    """A rectangle, by its top left pixel and its size."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def within(cls, shape: tuple[int, ...], region: tuple[int, int, int, int] | None = None) -> Self:
        """``region``, which must lie inside an image of this shape. None is the whole image."""
        height, width = shape
        if region is None:
            return cls(0, 0, width, height)
        x, y, w, h = map(int, region)
        if not (0 <= x < x + w <= width and 0 <= y < y + h <= height):
            raise InvalidRequest(
                "outside_film",
                f"The region {x},{y},{w},{h} (x, y, width, height) does not lie inside the film, "
                f"which is {width} pixels wide and {height} high.",
            )
        return cls(x, y, w, h)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    @property
    def transposed(self) -> Self:
        return type(self)(self.y, self.x, self.height, self.width)
