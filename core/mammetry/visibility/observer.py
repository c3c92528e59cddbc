"""A non-prewhitening observer with an eye filter (NPWE).

Its template is the expected detail filtered twice by the eye. The squared eye filter is a difference of
Gaussians. The narrow one, with a typical detector's blur, softens the template; the wide one, which stands
for lateral inhibition below about one cycle a degree at 40 cm, is taken off the image.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from mammetry.blocks import Image, blur
from mammetry.visibility.noise import NoiseSpectrum, power_spectrum, radial_frequencies
from mammetry.visibility.shapes import Patch, Shape

SOFTNESS_MM = 0.07
SURROUND_MM = 1.5


def eye_filter(flat: Image, pixel_size: float) -> Image:
    return np.asarray(flat - blur(flat, SURROUND_MM / pixel_size))


class Observer:
    """Looks for known shapes at known places on one flattened image."""

    def __init__(self, flat: Image, spectrum: NoiseSpectrum) -> None:
        self.spectrum = spectrum
        self.flat = flat
        self.softness = SOFTNESS_MM / spectrum.pixel_size
        self._noise: dict[tuple[float, int], tuple[float, float]] = {}
        self._filtered_power: dict[int, Image] = {}

    @cached_property
    def image(self) -> Image:
        return eye_filter(self.flat, self.spectrum.pixel_size)

    def visibility(self, shape: Shape) -> float:
        """The detectability d'. It is linear in the image, so with nothing there it is 0 +- 1."""
        template = shape.template(self.softness)
        return template.dot(self.image) / self.deviation(shape, template)

    def deviation(self, shape: Shape, template: Patch | None = None) -> float:
        """The standard deviation of the response to the shape's template over noise alone."""
        values = (template or shape.template(self.softness)).values
        return self._noise_of(shape)[0] * math.sqrt(float(np.vdot(values, values)))

    def precision(self, shape: Shape) -> float:
        """The relative standard error of ``deviation``, since the film holds only so much noise."""
        return self._noise_of(shape)[1]

    def everywhere(self, shape: Shape) -> Image:
        """The d' of the shape centred on each pixel."""
        centred = shape._replace(x=0, y=0)
        template = centred.template(self.softness)
        kernel = template.values / self.deviation(centred, template)
        return cv2.filter2D(self.image, -1, kernel, borderType=cv2.BORDER_CONSTANT)

    def _noise_of(self, shape: Shape) -> tuple[float, float]:
        """The deviation for a template of unit norm, and its precision. Only the shape's size matters."""
        key = round(shape.radius, 1), 8 * math.ceil(shape.length / 8)
        if key not in self._noise:
            values = Shape(0, 0, max(key[0], 0.1), key[1] * 0.4, key[1] * 0.3).template(self.softness).values
            side = 32 * math.ceil((max(values.shape) + 4 * SURROUND_MM / self.spectrum.pixel_size) / 32)
            signal = power_spectrum(np.pad(values, [(0, side - extent) for extent in values.shape]))
            shares = signal * self._power(side)
            # The spectrum is an average over rings, so its errors are shared round each ring.
            rings = np.rint(radial_frequencies(side) * side).astype(np.intp).ravel()
            spread = np.sum(np.bincount(rings, shares.ravel()) ** 2 / np.bincount(rings))
            total = max(float(shares.sum()), 1e-30)
            precision = math.sqrt(spread * side**2 / (2 * max(self.spectrum.pixels, 1))) / total
            self._noise[key] = math.sqrt(total / float(signal.sum())), precision
        return self._noise[key]

    def _power(self, side: int) -> Image:
        if side not in self._filtered_power:
            cycles = radial_frequencies(side) * SURROUND_MM / self.spectrum.pixel_size
            passed = 1 - np.exp(-2 * np.pi**2 * cycles**2)
            self._filtered_power[side] = self.spectrum.on_grid(side) * passed**2
        return self._filtered_power[side]
