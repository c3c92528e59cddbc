"""How detectable a detail is, from the physics alone: no noisy film is looked at."""

import cv2
import numpy as np

from mammetry.simulation.detector import Noise
from mammetry.simulation.exposure import Geometry
from mammetry.simulation.layout import Detail
from mammetry.simulation.projection import shadow

EYE_PEAK = 1.0
"""The frequency, in cycles per mm, that a reader with a magnifier sees best."""


def detectability(detail: Detail, geometry: Geometry, noise: Noise) -> float:
    """The d' of a non-prewhitening observer with an eye filter, who knows the detail and its place."""
    patch, _, _ = shadow(detail, geometry)
    step = geometry.pixel_size
    height, width = (cv2.getOptimalDFTSize(side + round(4 / step)) for side in patch.shape)
    power = np.abs(np.fft.fft2(patch * noise.signal, (height, width))) ** 2
    fx, fy = np.fft.fftfreq(width, step), np.fft.fftfreq(height, step)[:, None]
    frequency = np.hypot(fx, fy)
    eye = (frequency * np.exp(-frequency / EYE_PEAK)) ** 2
    variance = np.mean(power * eye**2 * noise.nps(fx, fy)) / step**2
    return float(np.mean(power * eye) / np.sqrt(variance)) if variance else 0.0
