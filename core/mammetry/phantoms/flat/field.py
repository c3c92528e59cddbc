"""Measuring a flat field."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mammetry.blocks import Image, block_means, enlarge, grow, local_median
from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.phantoms.definition import FlatDefinition
from mammetry.phantoms.flat.block import Block, find_block
from mammetry.phantoms.flat.defects import find_blotches, find_lines, find_patches, find_pixels
from mammetry.phantoms.flat.spectrum import banding, noise_power
from mammetry.phantoms.result import Findings, Mark, Measurement
from mammetry.phantoms.signal import UNKNOWN_INTENT, signal_measurements
from mammetry.visibility.statistics import masked_blur, polynomial_trend

_REFERENCE_SIDE, _SPECTRUM_SIDE = 20.0, 100.0
"""The sides in mm of the central squares that give the SNR and the noise power spectrum."""
_UNIFORMITY_CELLS = 5
"""Uniformity compares squares of this many of the block's 2 mm cells."""
_MAP_CELLS = 2


@dataclass(frozen=True)
class FlatField:
    definition: FlatDefinition
    name: str
    id: str
    kind: str = "flat"

    def locate(self, film: Film) -> Block:
        return find_block(film, self.definition.margin)

    def measure(self, film: Film, placement: Block) -> Findings:
        if film.acquisition.intent == "processed":
            raise FilmRejected(
                "needs_raw",
                "A flat field is measured on a raw film, and this one is processed (FOR PRESENTATION). "
                "Send the FOR PROCESSING image of the same exposure.",
            )
        definition, block, pixel_size = self.definition, placement, film.require_pixel_size()
        inside = enlarge(block.inside, block.step, film.pixels.shape)
        signal, offset = film.stored.astype(np.float32), definition.offset_for(film.acquisition.manufacturer)
        noise, marks, counts = _mend(signal, inside, block, pixel_size)

        step = max(1, round(0.5 / pixel_size))
        usable = block_means(inside, step) > 0.999
        blotches = find_blotches(
            block_means(signal, step), usable, step, step * pixel_size, definition.faintest_blotch
        )
        variance = block_means(np.square(noise), block.step) - block_means(noise, block.step) ** 2
        if np.median(variance[block.inside]) <= 0:
            raise FilmRejected("phantom_not_found", "The film is not a flat field: most of it is saturated.")
        patches = find_patches(variance, block.inside, block.step, definition.faintest_patch, blotches)
        counts |= {"blotches": len(blotches), "variance_patches": len(patches)}

        reference = _central(block, _REFERENCE_SIDE / pixel_size)
        mean = float(signal[reference].mean(dtype=np.float64))
        deviation = float(_detrended(signal[reference], inside[reference]).std(dtype=np.float64))
        if mean <= offset or deviation == 0:
            raise FilmRejected("phantom_not_found", "The film is not a flat field: its middle has no signal.")
        measurements = signal_measurements(mean, deviation, offset)
        measurements |= _uniformity(block_means(signal, block.step) - offset, variance, block.inside)
        measurements |= {name: Measurement(value=count) for name, count in counts.items()}
        area = block.inside.sum() * (block.step * pixel_size / 10) ** 2
        measurements["area"] = Measurement(value=area, unit="cm²")

        curves = {"variance_map": _variance_map(variance, block.inside)}
        middle = _central(block, _SPECTRUM_SIDE / pixel_size)
        even = _detrended(signal[middle], inside[middle])
        measurements["banding"] = Measurement(
            value=100 * banding(even, inside[middle]) / (mean - offset), unit="%"
        )
        spectrum = noise_power(even, inside[middle], pixel_size)
        if spectrum is not None and len(spectrum):
            curves["nps"] = spectrum.tolist()
            for name, frequency in (("nnps_low", 0.5), ("nnps_high", 2.0)):
                if frequency <= spectrum[-1, 0]:
                    power = np.interp(frequency, spectrum[:, 0], spectrum[:, 1])
                    measurements[name] = Measurement(value=power / (mean - offset) ** 2, unit="mm²")
        failures = definition.failures({name: figure.value for name, figure in measurements.items()})
        return Findings(
            passed=not failures if definition.limits else None,
            failures=failures,
            measurements=measurements,
            curves=curves,
            marks=marks + blotches + patches,
            notes=[UNKNOWN_INTENT] if film.acquisition.intent is None else [],
        )


def _mend(
    signal: Image, inside: Image, block: Block, pixel_size: float
) -> tuple[Image, list[Mark], dict[str, int]]:
    """Mend the bad lines and pixels of ``signal``. Returns its noise, and their marks and counts."""
    # A median over 2 mm follows blotches and the heel effect, but no line or pixel.
    side = max(2, round(0.4 / pixel_size))
    background = local_median(signal, side)
    noise = (signal - background) * inside
    spread = masked_blur(cv2.medianBlur(block_means(np.abs(noise), block.step), 5), block.inside, 1.5)
    spread = np.maximum(spread, np.median(spread[block.inside]) / 2 + 1e-9) * np.float32(
        math.sqrt(math.pi / 2)
    )
    spread = enlarge(spread, block.step, signal.shape)
    lines, bad = find_lines(noise / spread)
    if lines:
        # Where wide lines cross, they are most of the median.
        np.copyto(signal, local_median(signal, 4 * side), where=bad)
        background = local_median(signal, side)
        noise = (signal - background) * (inside & ~bad)
    pixels, defective = find_pixels(noise / spread, largest=1 / pixel_size**2)
    if (bad := bad | defective).any():
        # A sound pixel's noise from nearby keeps the variance that a smooth patch would lose.
        rows, columns = np.nonzero(grow(bad, 1))
        noise[bad] = 0
        noise[rows, columns] = noise[rows - 13, columns - 17]
        signal[rows, columns] = background[rows, columns] + noise[rows, columns]
    return noise, lines + pixels, {"defective_pixels": int(defective.sum()), "lines": len(lines)}


def _central(block: Block, side: float) -> tuple[slice, slice]:
    x, y = block.centre
    half = round(side / 2)
    return np.s_[max(0, y - half) : y + half, max(0, x - half) : x + half]


def _detrended(signal: Image, usable: Image) -> Image:
    return signal - polynomial_trend(signal, usable, 2)


def _uniformity(level: Image, variance: Image, inside: Image) -> dict[str, Measurement]:
    """The greatest departure of any 10 mm square from the mean of all, in signal and in SNR."""
    square = (_UNIFORMITY_CELLS, _UNIFORMITY_CELLS)
    whole = cv2.blur(inside.astype(np.float32), square, borderType=cv2.BORDER_CONSTANT) > 0.999
    if not whole.any():
        return {}
    means = cv2.blur(level, square)[whole]
    ratios = means / np.sqrt(
        np.maximum(cv2.blur(variance, square)[whole], 1e-4 * np.median(variance[inside]))
    )
    return {
        name: Measurement(value=100 * float(np.abs(values / values.mean() - 1).max()), unit="%")
        for name, values in (("uniformity", means), ("snr_uniformity", ratios))
    }


def _variance_map(variance: Image, inside: Image) -> list[list[float]]:
    """The variance in squares of about 4 mm, to four figures. It is 0 outside the block."""
    squares = block_means(variance, _MAP_CELLS) * (block_means(inside, _MAP_CELLS) > 0.999)
    return [[float(f"{value:.4g}") for value in row] for row in squares.tolist()]
