"""How detectable a detail is, from the physics alone: no noisy film is looked at."""

import cv2
import numpy as np

from mammetry.simulation.detector import Noise
from mammetry.simulation.exposure import Geometry
from mammetry.simulation.layout import Detail
from mammetry.simulation.projection import shadow


def detectability(detail: Detail, geometry: Geometry, noise: Noise) -> float:
    """The d' of the ideal observer, who knows the detail, its place and the spectrum of the noise."""
    patch, _, _ = shadow(detail, geometry)
    step = geometry.pixel_size
    height, width = (cv2.getOptimalDFTSize(side + 8) for side in patch.shape)
    power = np.abs(np.fft.fft2(patch * noise.signal, (height, width))) ** 2
    spectrum = noise.nps(np.fft.fftfreq(width, step), np.fft.fftfreq(height, step)[:, None])
    return float(step * np.sqrt(np.mean(power / spectrum)))
