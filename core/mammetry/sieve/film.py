"""The scale-orientation signatures of a film's pixels."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.compiling import cached
from mammetry.cores import usable_cores
from mammetry.films import Film, FilmSource, read_film
from mammetry.regions import Region
from mammetry.sieve.bundles import sieve_rectangle
from mammetry.sieve.lines import LANES
from mammetry.sieve.options import BANDS, ORIENTATIONS, Filter, Polarity, check_choice, check_grid

_STRIP_PIXELS = 2**18


def signatures(
    film: FilmSource,
    *,
    pixel_size: float | None = None,
    region: tuple[int, int, int, int] | None = None,
    bands: Sequence[float] = BANDS,
    orientations: int = ORIENTATIONS,
    polarity: Polarity = "bright",
    filter: Filter = "M",
) -> NDArray[Any]:
    """The signature of each pixel, as an array (rows, columns, scales, orientations) of grey levels.

    An entry is the height of the peaks (the depth of the troughs, if ``polarity`` is "dark") that the sieve
    takes from the pixel along one direction, at lengths within one band. ``bands`` gives each band's greatest
    length in mm. Orientation o lies o * 180 / orientations degrees anticlockwise from the x axis. A bare
    array is taken as having 0.2 mm pixels.

    The result is uint16 for whole grey levels, and otherwise float32. By default it takes 288 bytes a pixel,
    so ask for a ``region`` (x, y, width, height) of a large film: that is exactly a crop of the whole.
    """
    film = sized_film(film, pixel_size)
    sieve = FilmSieve(film.pixels, film.require_pixel_size(), bands, orientations, polarity, filter)
    x, y, width, height = Region.within(film.pixels.shape, region)
    result = np.empty((height, width, len(bands), orientations), sieve.dtype)
    rows = max(LANES, _STRIP_PIXELS // width)

    def fill(top: int) -> None:
        strip = result[top : top + rows]
        _interleave(sieve.signatures(Region(x, y + top, width, len(strip))), strip)

    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(fill, range(0, height, rows)))
    return result


def sized_film(source: FilmSource, pixel_size: float | None) -> Film:
    """As ``read_film``, but a bare array is taken as having 0.2 mm pixels."""
    if pixel_size is None and isinstance(source, np.ndarray):
        pixel_size = 0.2
    return read_film(source, pixel_size=pixel_size)


class FilmSieve:
    """A film made ready to give the signatures of any region of it, on any thread."""

    def __init__(
        self,
        pixels: NDArray[Any],
        pixel_size: float,
        bands: Sequence[float] = BANDS,
        orientations: int = ORIENTATIONS,
        polarity: Polarity = "bright",
        filter: Filter = "M",
    ) -> None:
        check_choice("polarity", polarity, Polarity)
        check_choice("filter", filter, Filter)
        check_grid(tuple(bands), orientations)
        self._lengths = np.array(bands) / pixel_size
        self._orientations = int(orientations)
        # The N filter is the M filter of the negative.
        self._image = grey_levels(pixels, negative=filter == "N")
        self._peaks = (polarity == "bright") == (filter == "M")
        self._transposed = cv2.transpose(self._image)
        self.dtype = self._image.dtype

    def signatures(self, region: Region, each: Callable[..., Iterable[None]] = map) -> NDArray[Any]:
        """A view (rows, columns, scales, orientations) of one plane for each scale and orientation.

        Give a pool's ``map`` as ``each`` to share out the orientations.
        """
        planes = np.empty((self._orientations, *self._plane_shape(region)), self.dtype)
        list(each(partial(self._fill, planes, region), range(self._orientations)))
        return planes[..., LANES:-LANES].transpose(2, 3, 1, 0)

    def _plane_shape(self, region: Region) -> tuple[int, int, int]:
        return len(self._lengths), region.height, region.width + 2 * LANES

    def _fill(self, planes: NDArray[Any], region: Region, orientation: int) -> None:
        angle = math.pi * orientation / self._orientations
        right, up = math.cos(angle), math.sin(angle)
        if up > abs(right) - 1e-9:
            self._sieve(self._image, -right / up, region, planes[orientation])
            return
        turned = np.empty(self._plane_shape(region.transposed), self.dtype)
        self._sieve(self._transposed, -up / right, region.transposed, turned)
        for source, plane in zip(turned, planes[orientation], strict=True):
            cv2.transpose(source[:, LANES:-LANES], plane[:, LANES:-LANES])

    def _sieve(self, image: NDArray[Any], slope: float, region: Region, planes: NDArray[Any]) -> None:
        slope = round(slope, 12)  # so that mirrored orientations round alike
        shifts = np.rint(slope * np.arange(len(image))).astype(np.int64)
        scales = np.floor(self._lengths / math.hypot(1, slope) + 0.500001).astype(np.int64)
        white = np.uint16(65535) if self.dtype == np.uint16 else np.float32(np.inf)
        sieve_rectangle(image, shifts, region[:], _stages(scales), self._peaks, white, planes)


def grey_levels(pixels: NDArray[Any], *, negative: bool = False) -> NDArray[Any]:
    """The pixels, shifted so that none is negative: as uint16 if that loses nothing, else as float32."""
    if pixels.dtype in (np.uint8, np.uint16):
        return np.ascontiguousarray(~pixels if negative else pixels, np.uint16)
    values = pixels.astype(np.float64)
    values = values.max() - values if negative else values - values.min()
    whole = values.max() < 2**16 and (values == np.rint(values)).all()
    return np.ascontiguousarray(values, np.uint16 if whole else np.float32)


def _stages(scales: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows of (band, scale): each band's last scale, with stops before it wherever it spans an octave."""
    stages, done = [], 0
    for band, scale in enumerate(scales):
        while (done := min(scale, 2 * done + 2)) < scale:
            stages.append((band, done))
        stages.append((band, scale))
    return np.array(stages, np.int64)


@cached()
def _interleave(planes: NDArray[Any], out: NDArray[Any]) -> None:
    """Copy a view of planes into a contiguous array, a run of pixels at a time so that it stays in cache."""
    rows, columns, scales, orientations = out.shape
    for y in range(rows):
        for start in range(0, columns, LANES):
            run = range(np.uintp(start), np.uintp(min(start + LANES, columns)))
            for scale in range(scales):
                for orientation in range(orientations):
                    for x in run:
                        out[y, x, scale, orientation] = planes[y, x, scale, orientation]
