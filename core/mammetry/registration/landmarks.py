"""What the pose search knows of a phantom: its coarse structure, in its details and its tissue-like part."""

from functools import cached_property
from typing import Annotated, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, model_validator

from mammetry.blocks import Image, blur, grow
from mammetry.records import Record
from mammetry.registration.pose import Points
from mammetry.registration.scene import find_blobs, ring_spectra

STEP_MM = 1.0
DETAILS, TISSUE, TISSUE_RIM = 1, 2, 3
_ANCHORS = {DETAILS: 10, TISSUE: 14}
_RIM_MM = 8

Millimetres = Annotated[float, Field(ge=-2000, le=2000)]


class Samples(NamedTuple):
    places: Points
    values: Image
    slopes: Image
    parts: Image


class Landmarks(Record):
    """Two maps on a 1 mm grid in the phantom's frame, a byte to a place."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    left: Millimetres
    top: Millimetres
    width: int = Field(ge=1, le=1000)
    structure: bytes = Field(min_length=1, max_length=10**6, repr=False)
    """Signed, with 127 for 1."""
    parts: bytes = Field(repr=False)
    """DETAILS, TISSUE, TISSUE_RIM, or 0 for what is no landmark: edges, labels and empty plate."""

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if len(self.structure) != len(self.parts) or len(self.parts) % self.width:
            raise ValueError("the landmark maps are not whole")
        return self

    def __eq__(self, other: object) -> bool:
        """By the fields alone, since the arrays that are cached beside them do not compare."""
        return isinstance(other, Landmarks) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(self.structure)

    @classmethod
    def make(
        cls, structure: Image, near_details: Image, near_edges: Image, corner: tuple[float, float]
    ) -> Self:
        """From a scene's structure in the phantom's frame, and masks of what is near details and edges."""
        tissue = find_tissue(structure, STEP_MM) & ~near_details
        parts = np.select(
            [near_details, grow(tissue, -_RIM_MM) & ~near_edges, tissue], [DETAILS, TISSUE, TISSUE_RIM]
        )
        left, top, width, height = cv2.boundingRect(parts.astype(np.uint8))
        box = np.s_[top : top + height, left : left + width]
        return cls(
            left=corner[0] + left * STEP_MM,
            top=corner[1] + top * STEP_MM,
            width=width,
            structure=np.rint(127 * structure * (parts > 0))[box].astype(np.int8).tobytes(),
            parts=parts[box].astype(np.uint8).tobytes(),
        )

    @cached_property
    def part_map(self) -> Image:
        return np.frombuffer(self.parts, np.uint8).reshape(-1, self.width)

    @cached_property
    def structure_map(self) -> Image:
        values = np.frombuffer(self.structure, np.int8).reshape(-1, self.width) / np.float32(127)
        return np.asarray(values * (self.part_map != TISSUE_RIM))

    @cached_property
    def samples(self) -> Samples:
        """The landmark points. Every other one of the tissue's is enough."""
        y, x = np.mgrid[: self.part_map.shape[0], : self.part_map.shape[1]]
        taken = (self.part_map == DETAILS) | ((self.part_map == TISSUE) & (x % 2 == 0) & (y % 2 == 0))
        down, across = np.gradient(np.pad(self.structure_map, 1), STEP_MM)
        return Samples(
            self._to_mm(np.column_stack([x[taken], y[taken]])),
            self.structure_map[taken],
            np.column_stack([across[1:-1, 1:-1][taken], down[1:-1, 1:-1][taken]]),
            self.part_map[taken],
        )

    @cached_property
    def anchors(self) -> tuple[Points, Image, NDArray[np.complex64]]:
        """The plainest blobs of each part: places, signs and ring spectra."""
        places, signs = find_blobs(np.pad(self.structure_map, 4), STEP_MM)
        places -= 4
        parts = self.part_at(self._to_mm(places))
        parts[(parts == DETAILS) & (signs < 0)] = 0
        chosen = np.concatenate([np.flatnonzero(parts == part)[:count] for part, count in _ANCHORS.items()])
        places, signs = places[chosen], signs[chosen]
        if not len(chosen):
            return places, signs, np.empty((0, 0, 0), np.complex64)
        smooth = blur(self.structure_map, 0.8 / STEP_MM)
        return self._to_mm(places), signs, ring_spectra(smooth, places, signs, 1 / STEP_MM)

    def part_at(self, points: Points) -> Image:
        places = np.rint((points - (self.left, self.top)) / STEP_MM).astype(np.intp) + 1
        bordered = np.pad(self.part_map, 1)
        rows, columns = bordered.shape
        return np.asarray(bordered[places[..., 1].clip(0, rows - 1), places[..., 0].clip(0, columns - 1)])

    def tissue_centre(self) -> tuple[float, float, float] | None:
        """The middle of the tissue-like part and the radius that fits there, if the phantom has one."""
        inside = np.pad(self.part_map == TISSUE, 1).view(np.uint8)
        _, depth, _, place = cv2.minMaxLoc(cv2.distanceTransform(inside, cv2.DIST_L2, 5))
        x, y = self._to_mm(np.subtract(place, 1.0)).tolist()
        return (x, y, depth * STEP_MM) if depth else None

    def _to_mm(self, places: Points) -> Points:
        return np.asarray(places * STEP_MM + (self.left, self.top))


def find_tissue(structure: Image, step: float) -> Image:
    """Wide areas that are full of structure. An edge or a label is too narrow to be one."""
    busy = blur(np.abs(structure), 3 / step)
    core = _wide(busy > 0.5, step)
    if not core.any():
        return core
    # The border lies where it is half as busy, which on a noisy film is well outside that core.
    return _wide(grow(core, 10 / step) & (busy > 0.5 * np.median(busy[core])), step)


def _wide(mask: Image, step: float) -> Image:
    solid = grow(grow(mask, 3 / step), -3 / step)
    return grow(grow(solid, -16 / step), 16 / step)
