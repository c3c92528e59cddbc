"""A film as the pose search sees it: coarse structure, with dose, grey scale and processing taken out."""

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, block_means, blur, grow, local_median, local_noise, peaks, sample
from mammetry.errors import FilmRejected
from mammetry.registration.pose import Points

STEP_MM = 0.5
LEAST_FIELD_MM = 30.0
MOST_FIELD_MM = 600.0
ANGLES = 64
RINGS_MM = np.arange(3.0, 27.0, 2.0)
_BLOB_MM = 1.3
_BLOBS = 700
_EDGE_MM = 7.0


class Scene:
    """Made once for a film, and shared by every phantom that is looked for on it."""

    def __init__(self, pixels: Image, pixel_size: float) -> None:
        height, width = (extent * pixel_size for extent in pixels.shape)
        if min(height, width) < LEAST_FIELD_MM or max(height, width) > MOST_FIELD_MM:
            raise FilmRejected(
                "phantom_not_found",
                f"At {pixel_size:g} mm a pixel the film measures {width:.0f} x {height:.0f} mm, which is no "
                "film of a phantom. Check the pixel size.",
            )
        self.side = max(1, round(STEP_MM / pixel_size))
        self.step = self.side * pixel_size
        means = block_means(pixels, self.side)
        means -= means.min()
        self._background = local_median(means)
        contrast = blur(means - self._background, 0.6 / self.step)
        noise = local_noise(means) + np.float32(1e-5) * means.max() + np.float32(1e-20)
        contrast /= noise
        self.structure: Image = contrast * np.abs(contrast) / (contrast * contrast + 1)
        """Near +-1 for whatever stands clear of the noise, however strong, and near 0 elsewhere."""
        self._spectra: dict[float, NDArray[np.complex64]] = {}

    @property
    def to_film(self) -> NDArray[np.float64]:
        """The 3 x 3 matrix from the scene's grid to film pixels."""
        shift = (self.side - 1) / 2
        return np.array([[self.side, 0, shift], [0, self.side, shift], [0, 0, 1]])

    @cached_property
    def near_edges(self) -> Image:
        """Near the outline of the phantom or the field, with which any edge on any film would agree."""
        side = 2 * round(2 / self.step) + 1
        steps = cv2.morphologyEx(self._background, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
        edges = steps > 0.3 * np.ptp(self._background)
        edges[[0, -1]] = edges[:, [0, -1]] = True
        return grow(edges, _EDGE_MM / self.step)

    @cached_property
    def smooth(self) -> Image:
        return blur(self.structure, 0.8 / self.step)

    @cached_property
    def blobs(self) -> tuple[Points, NDArray[np.float32]]:
        places, signs = find_blobs(self.structure, self.step)
        return places[:_BLOBS], signs[:_BLOBS]

    def spectra(self, scale: float) -> NDArray[np.complex64]:
        """The surroundings of each blob, for a phantom that looks ``scale`` times its enrolled size."""
        if scale not in self._spectra:
            self._spectra[scale] = ring_spectra(self.smooth, *self.blobs, scale / self.step)
        return self._spectra[scale]


def find_blobs(structure: Image, step: float) -> tuple[Points, NDArray[np.float32]]:
    """The places of round spots, plainest first, and whether each is bright (1) or dark (-1)."""
    smooth = blur(structure, _BLOB_MM / step)
    xx, yy = cv2.Sobel(smooth, -1, 2, 0), cv2.Sobel(smooth, -1, 0, 2)
    roundness = xx * yy - cv2.Sobel(smooth, -1, 1, 1) ** 2
    places = peaks(roundness, 0, radius=round(2 / step))
    x, y = places.T
    return places.astype(float), np.where(xx[y, x] < 0, np.float32(1), np.float32(-1))


def ring_spectra(image: Image, places: Points, signs: Image, per_mm: float) -> NDArray[np.complex64]:
    """Fourier series of rings about each place, as (harmonic, place, ring), of unit norm and blob bright.

    Turning the image only shifts their phases, so one product compares two places at every angle.
    """
    turn = np.arange(ANGLES) * (2 * np.pi / ANGLES)
    offsets = (RINGS_MM[:, None, None] * per_mm * np.column_stack([np.cos(turn), np.sin(turn)])).astype("f4")
    rings = sample(image, places.astype("f4")[:, None] + offsets.reshape(-1, 2)).reshape(
        -1, *offsets.shape[:2]
    )
    rings -= rings.mean(axis=(1, 2), keepdims=True)
    rings *= np.sqrt(RINGS_MM, dtype="f4")[:, None]
    rings *= (signs / (np.linalg.norm(rings, axis=(1, 2)) + 1e-6))[:, None, None]
    # Rounding keeps the products clear of subnormal numbers, which are many times slower.
    return np.ascontiguousarray(np.fft.rfft(rings).round(6).transpose(2, 0, 1))
