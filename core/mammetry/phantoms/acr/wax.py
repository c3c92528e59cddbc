"""The wax insert as the searches see it: flattened, with its spots listed apart from its larger shapes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mammetry.blocks import Image, block_means, grow, summit
from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.phantoms.acr.cleaning import mend_lines, wipe_grit
from mammetry.phantoms.acr.spots import Spots, find_spots
from mammetry.registration.pose import Points, Pose
from mammetry.visibility.defects import dead_lines
from mammetry.visibility.noise import NoiseSpectrum, power_spectrum
from mammetry.visibility.plate import Plate, flatten
from mammetry.visibility.shapes import Patch, Shape, cover

_FINE_MM = 0.2
_COARSEST_MM = 0.22
_PLAIN_SPOT = 6.0
"""A spot this plain could sway the search for a fibre or a mass, so it is wiped from the grids."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Means of ``side`` x ``side`` film pixels. The first cell's centre is at ``origin`` on the film."""

    image: Image
    depth: Image
    """How many cells each one lies inside the clear wax."""
    origin: Points
    side: int
    spectrum: NoiseSpectrum

    def to_cells(self, place: ArrayLike) -> Points:
        return np.asarray((np.asarray(place) - self.origin) / self.side)

    def to_film(self, cells: ArrayLike) -> Points:
        return np.asarray(np.asarray(cells) * self.side + self.origin)

    def under(self, shape: Shape) -> Shape:
        """A shape on the film, in cells."""
        return shape.mapped(np.column_stack([np.eye(2), -self.origin]) / self.side)

    def standardised(self, template: Image) -> Image:
        """The template, scaled so that its response to this film's noise has unit variance."""
        side = 16 * math.ceil(max(template.shape) * 1.25 / 16)
        padded = np.zeros((side, side), np.float32)
        padded[: template.shape[0], : template.shape[1]] = template
        variance = float(np.vdot(power_spectrum(padded), self.spectrum.on_grid(side))) / side**2
        return np.asarray(template / math.sqrt(max(variance, 1e-12)), np.float32)

    def window(self, x: int, y: int, half: int, image: Image | None = None) -> Image:
        """The square of cells about one, with zeros beyond the grid."""
        window = np.zeros((2 * half + 1, 2 * half + 1), np.float32)
        under, part = Patch(x - half, y - half, window).on(self.image if image is None else image)
        part[...] = under
        return window

    def search(self, template: Image, place: Points, reach: float, margin: float = 0) -> Image:
        """A square template's response on a square of cells about ``place``.

        It is 0 beyond ``reach`` pixels, and within ``margin`` cells of the wax's edge.
        """
        cells = math.ceil(reach / self.side)
        x, y = np.rint(self.to_cells(place)).astype(int).tolist()
        response = cv2.matchTemplate(self.window(x, y, cells + len(template) // 2), template, cv2.TM_CCORR)
        return np.asarray(response * (within(cells) & (self.window(x, y, cells, self.depth) > margin)))

    def best(self, response: Image, place: Points) -> Points:
        """Where on the film a ``search`` about ``place`` peaked."""
        peak = np.array(summit(response, *cv2.minMaxLoc(response)[3]))
        return self.to_film(np.rint(self.to_cells(place)) + peak - len(response) // 2)


@lru_cache(maxsize=16)
def within(cells: int) -> Image:
    """A round mask of this radius."""
    along = np.arange(-cells, cells + 1) ** 2
    return np.asarray(along + along[:, None] <= (cells + 0.5) ** 2)


@dataclass(frozen=True, eq=False)
class Wax:
    plate: Plate
    """Its ``usable`` is the wax alone."""
    empty: Image
    """The plate's pixels that hold only noise."""
    sign: int
    """-1 if dense things are low in the film's pixels. They are always high here."""
    fine: Grid
    coarse: Grid
    spots: Spots
    lines: list[Shape]
    """The dead rows and columns, which have been mended."""

    def inverted(self) -> Self:
        return replace(
            self,
            plate=replace(self.plate, flat=-self.plate.flat),
            sign=-self.sign,
            fine=replace(self.fine, image=-self.fine.image),
            coarse=replace(self.coarse, image=-self.coarse.image),
            spots=replace(self.spots, z=-self.spots.z),
        )

    def on_plate(self, shape: Shape) -> Shape:
        return shape.moved(-self.plate.left, -self.plate.top)

    def shows(self, shape: Shape) -> bool:
        """Whether the film has a clear view of nearly all of a shape."""
        footprint = self.on_plate(shape).footprint(1)
        usable, inside = footprint.on(self.plate.usable)
        return bool(np.count_nonzero(usable & inside) >= 0.9 * np.count_nonzero(footprint.values))


def read_wax(film: Film, pose: Pose, low: ArrayLike, high: ArrayLike) -> Wax:
    """The wax in the rectangle between two corners, which are in the phantom's mm."""
    if (pixel_size := 1 / pose.pixels_per_mm) > _COARSEST_MM:
        raise FilmRejected(
            "pixels_too_coarse",
            f"Pixels of {pixel_size:.2f} mm cannot show the specks. Send the film at its full resolution.",
        )
    plate = _plate(film.pixels, pose, low, high)
    lines = [line.moved(plate.left, plate.top) for line in dead_lines(plate.flat, plate.usable)]
    if lines:
        # A dead line bends the background beside it, so start again without it.
        plate = _plate(mend_lines(film.pixels, lines), pose, low, high)

    spots = find_spots(plate)
    plain = np.abs(spots.z) > _PLAIN_SPOT
    # A spot's skirt reaches further the plainer it is.
    radii = (0.15 + 0.1 * np.log(np.abs(spots.z[plain]))) / pixel_size
    places = spots.places[plain] - (plate.left, plate.top)
    wiped = cover(map(Shape, *places.T.tolist(), radii.tolist()), plate.flat.shape, 0)
    empty = plate.pixels(plate.empty_blocks) & ~wiped
    side = max(1, round(_FINE_MM / pixel_size))
    image = block_means(plate.flat * ~wiped, side)
    wipe_grit(image, block_means(plate.flat, side), side * pixel_size)
    fine = _grid(plate, image, side)
    return Wax(plate, empty, 1, fine, _grid(plate, block_means(image, 2), 2 * side), spots, lines)


def _plate(pixels: Image, pose: Pose, low: ArrayLike, high: ArrayLike) -> Plate:
    """The rectangle flattened, with only its largest even zone left usable."""
    (x0, y0), (x1, y1) = np.array([low, high]).tolist()
    corners = pose.to_film([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    left, top, right, bottom = (
        np.clip([corners.min(0), corners.max(0)], 0, pixels.shape[::-1]).astype(int).flat
    )
    if min(right - left, bottom - top) < 15 * pose.pixels_per_mm:
        raise _hidden()
    plate = flatten(
        pixels, 1, 1 / pose.pixels_per_mm, (left, top, right, bottom), excluded=_outside(pose, low, high)
    )
    zones = np.bincount(plate.zone_blocks.ravel(), minlength=2)
    # A block beside raw beam or a label may hold a few of its pixels, so keep well away.
    wax = grow(plate.zone_blocks == zones[1:].argmax() + 1, -2)
    empty, usable = plate.empty_blocks & wax, plate.pixels(wax)
    if np.count_nonzero(empty) * (plate.side * plate.pixel_size) ** 2 < 0.2 * (x1 - x0) * (y1 - y0):
        raise _hidden()
    return replace(plate, flat=plate.flat * usable, usable=usable, zone_blocks=wax, empty_blocks=empty)


def _grid(plate: Plate, image: Image, side: int) -> Grid:
    rows, columns = (np.arange(extent) * side // plate.side for extent in image.shape)
    spectrum = NoiseSpectrum.measure(image, plate.empty_blocks[rows][:, columns], side * plate.pixel_size)
    usable = np.pad(plate.zone_blocks[rows][:, columns], 1).view(np.uint8)
    depth = cv2.distanceTransform(usable, cv2.DIST_L2, 3)[1:-1, 1:-1]
    return Grid(image, depth, np.array([plate.left, plate.top]) + (side - 1) / 2, side, spectrum)


def _outside(pose: Pose, low: ArrayLike, high: ArrayLike) -> Callable[[Points], Image]:
    def outside(places: Points) -> Image:
        beyond = (
            np.abs(pose.to_phantom(places.reshape(-1, 2)) - np.add(low, high) / 2)
            > np.subtract(high, low) / 2
        )
        return np.asarray((beyond[:, 0] | beyond[:, 1]).reshape(places.shape[:2]))

    return outside


def _hidden() -> FilmRejected:
    return FilmRejected("phantom_not_found", "Most of the wax insert is off the film, covered or saturated.")
