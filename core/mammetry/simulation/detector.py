"""From the beam to stored pixel values: noise, and the three kinds of output."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mammetry.simulation.exposure import Exposure
from mammetry.simulation.layout import BLOCK
from mammetry.simulation.projection import Image, blurred

QUANTA = 3e5
"""The quanta detected per square mm behind the block at an ordinary dose."""
LEVEL, OFFSET = 500.0, 50.0
"""The raw signal that those quanta give, and the constant that the detector adds."""
GRAIN = 0.0006
"""The noise of film grain and digitiser, as a fraction of the signal, over a pixel of 1 mm."""

_BEHIND_BLOCK = math.exp(-BLOCK)


@dataclass(frozen=True)
class Noise:
    """The exact noise of the linear signal, where a fraction ``beam`` of the beam reaches the detector."""

    exposure: Exposure
    beam: float
    offset: float = OFFSET

    @property
    def signal(self) -> float:
        return LEVEL * self.exposure.dose * self.beam / _BEHIND_BLOCK

    @property
    def mean(self) -> float:
        return self.signal + self.offset

    @property
    def sd(self) -> float:
        kept = float(np.sum(_kernel(self.exposure).astype(float) ** 2)) ** 2
        return math.sqrt(self.signal * _gain(self.exposure) * kept + self._white)

    def nps(self, fx: ArrayLike, fy: ArrayLike) -> NDArray[np.float64]:
        """The noise power, in grey levels squared times square mm, at frequencies in cycles per mm."""
        kernel = _kernel(self.exposure)
        lags = (np.arange(len(kernel)) - len(kernel) // 2) * self.exposure.pixel_size
        across, down = (np.cos(2 * np.pi * np.multiply.outer(np.asarray(f), lags)) @ kernel for f in (fx, fy))
        variance = self.signal * _gain(self.exposure) * (across * down) ** 2 + self._white
        return np.asarray(variance * self.exposure.pixel_size**2)

    @property
    def _white(self) -> float:
        if self.exposure.output == "digitised":
            return (self.signal * GRAIN / self.exposure.pixel_size) ** 2
        return self.exposure.electronic_noise**2 + 1 / 12  # rounding adds the twelfth


def heel(exposure: Exposure, x: ArrayLike) -> Image:
    """The strength of the beam at columns ``x``."""
    return np.asarray((1 - exposure.heel) ** ((np.asarray(x) * exposure.pixel_size / 120) ** 1.5), np.float32)


def detect(beam: Image, exposure: Exposure, random: Generator) -> tuple[NDArray[np.uint16], int]:
    """The stored values and their bits. Raw and digitised values rise with exposure; processed ones fall."""
    level = LEVEL * exposure.dose
    signal = beam * np.float32(level / _BEHIND_BLOCK)
    kernel = _kernel(exposure)
    quantum = np.sqrt(signal * np.float32(_gain(exposure)))
    quantum *= random.standard_normal(beam.shape, np.float32)
    signal += cv2.sepFilter2D(quantum, -1, kernel, kernel)
    white = random.standard_normal(beam.shape, np.float32, out=quantum)
    if exposure.output == "digitised":
        signal *= 1 + white * np.float32(GRAIN / exposure.pixel_size)
        return _digitised(_log(signal, level)), 12
    signal += white * np.float32(exposure.electronic_noise)
    if exposure.output == "processed":
        return _processed(_log(signal, level), exposure.pixel_size), 12
    return _stored(signal + np.float32(OFFSET), 14), 14


def _digitised(log_exposure: Image) -> NDArray[np.uint16]:
    """Optical density in thousandths. A screen as fast as the dose needs keeps the block near 1.7."""
    return _stored(200 + 3600 / (1 + np.exp(0.35 - 1.5 * log_exposure)), 12)


def _processed(log_exposure: Image, pixel_size: float) -> NDArray[np.uint16]:
    """An unsharp mask and a soft window, as a vendor's processing might apply."""
    sharpened = 1.6 * log_exposure - 0.6 * blurred(log_exposure, 0.4 / pixel_size)
    return _stored(4095 / (1 + np.exp(2 * sharpened)), 12)


def _log(signal: Image, level: float) -> Image:
    return np.asarray(np.log(np.maximum(signal / np.float32(level), np.float32(1e-3))))


def _stored(values: NDArray[Any], bits: int) -> NDArray[np.uint16]:
    return np.asarray(np.rint(np.clip(values, 0, 2**bits - 1, out=values), out=values), np.uint16)


def _gain(exposure: Exposure) -> float:
    """The signal that one quantum gives."""
    return LEVEL / (QUANTA * exposure.pixel_size**2)


def _kernel(exposure: Exposure) -> Image:
    """Spreads each quantum over the pixels near it."""
    sigma = max(exposure.noise_blur / exposure.pixel_size, 1e-3)
    return np.asarray(cv2.getGaussianKernel(2 * math.ceil(3 * sigma) + 1, sigma), np.float32).ravel()
