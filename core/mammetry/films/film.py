"""A film in memory: its pixels, their size, and what its header says about the exposure."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.records import Record

PIXEL_SIZE_RANGE = (0.005, 2.0)
"""The pixel sizes, in mm, that an X-ray detector or film digitiser can have."""


class Acquisition(Record):
    """Which unit made a film, when and how. It holds nothing about a patient, and no UID."""

    intent: Literal["raw", "processed"] | None = None
    lossy: bool = False
    acquired_at: datetime | None = None
    """The unit's own clock, with no time zone."""
    manufacturer: str | None = None
    model: str | None = None
    serial_number: str | None = None
    station_name: str | None = None
    detector_id: str | None = None
    software_versions: str | None = None
    detector_calibrated: str | None = None
    kvp: float | None = None
    mas: float | None = None
    target: str | None = None
    filter: str | None = None
    thickness_mm: float | None = None
    organ_dose_mgy: float | None = None
    magnification: float | None = None


@dataclass(frozen=True, eq=False)
class Film:
    """One grey image.

    ``pixels`` is indexed [y, x] and rises with brightness on a monitor, so dense objects are high. A
    MONOCHROME1 film is inverted about ``2**bits - 1`` to make it so, and has ``inverted`` set.
    """

    pixels: NDArray[Any]
    pixel_size: float | None = None
    """The side of a pixel in mm, if known."""
    bits: int = 16
    inverted: bool = False
    padding: int | None = None
    """The value, on the scale of ``pixels``, that marks places outside the image."""
    acquisition: Acquisition = field(default_factory=Acquisition)

    def __post_init__(self) -> None:
        pixels = self.pixels
        if pixels.ndim != 2 or pixels.size == 0 or pixels.dtype.kind not in "uif":
            raise FilmRejected(
                "not_an_image",
                f"A film is a 2-D array of real numbers, not {pixels.dtype} of shape {pixels.shape}.",
            )
        if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
            raise FilmRejected("not_an_image", "The film holds values that are not finite.")
        check_pixel_size(self.pixel_size)

    @property
    def stored(self) -> NDArray[Any]:
        """The values as the file held them. On a raw MONOCHROME1 film they rise with exposure."""
        return (2**self.bits - 1) - self.pixels if self.inverted else self.pixels

    def require_pixel_size(self) -> float:
        if self.pixel_size is None:
            raise FilmRejected(
                "pixel_size_unknown",
                "The film does not say how large its pixels are. Give the pixel size in mm "
                "(--pixel-size, or pixel_size).",
            )
        return self.pixel_size


def check_pixel_size(pixel_size: float | None) -> None:
    least, most = PIXEL_SIZE_RANGE
    if pixel_size is not None and not least <= pixel_size <= most:
        raise InvalidRequest(
            "invalid_pixel_size",
            f"A pixel size of {pixel_size:g} mm is outside {least:g} to {most:g} mm. "
            "Give it in millimetres: 70 micrometres is 0.07.",
        )
