"""The physical figures that say which way a film has changed: signal, noise, contrast and sharpness."""

import math
from functools import lru_cache

import numpy as np

from mammetry.films import Film
from mammetry.phantoms.definition import read_definition, shipped
from mammetry.phantoms.result import Measurement
from mammetry.phantoms.tormam.reading import GroupReading, Reading
from mammetry.visibility.shapes import Patch, Shape

_NARROW_MM, _WIDE_MM = 0.07, 0.2
_LEAST_RESPONSE = 12.0


def physical_figures(film: Film, reading: Reading, groups: list[GroupReading]) -> dict[str, Measurement]:
    plate = reading.plate
    level = float(plate.level_blocks[plate.empty_blocks].mean(dtype=float))
    stored = 2**film.bits - 1 - level if film.inverted else level
    signal = (
        stored if film.acquisition.intent == "processed" else stored - _offset(film.acquisition.manufacturer)
    )
    spread = math.sqrt(np.mean(plate.flat[plate.pixels(plate.empty_blocks)] ** 2, dtype=float))
    noise = spread * float(plate.noise_blocks[plate.empty_blocks].mean(dtype=float))
    figures = {"pixel_value": Measurement(value=stored), "pixel_noise": Measurement(value=noise)}
    if (step := _disk_step(reading, groups)) is not None:
        figures["cnr"] = Measurement(value=step / noise)
    if signal > 0:
        figures["noise"] = Measurement(value=100 * noise / signal, unit="%")
        figures["snr"] = Measurement(value=signal / noise)
        if step is not None:
            figures["contrast"] = Measurement(value=100 * step / signal, unit="%")
    if (sharpness := _sharpness(reading, groups)) is not None:
        figures["sharpness"] = Measurement(value=sharpness, unit="cycles/mm")
    return figures


@lru_cache
def _offset(manufacturer: str | None) -> float:
    """A raw film's value at no exposure, from the table that the flat field uses."""
    return read_definition(shipped("flat")).offset_for(manufacturer)


def _disk_step(reading: Reading, groups: list[GroupReading]) -> float | None:
    """The disks' mean step in grey level, taken well inside their edges, where blur does not reach."""
    plate, steps, expected = reading.plate, [], []
    for group in groups:
        for shape in group.shapes if group.group.kind == "disk" else []:
            core = shape.footprint(-0.2 * shape.radius)
            if area := np.count_nonzero(np.logical_and(*core.on(plate.usable))):
                steps.append(core.dot(plate.flat) / area * plate.at(plate.noise_blocks, shape.x, shape.y))
                expected.append(group.expected.mean())
    if not steps:
        return None
    enrolled = [
        group.expected.mean() for group in reading.groups if group.group.kind == "disk" for _ in group.shapes
    ]
    return float(np.dot(steps, expected) / np.dot(expected, expected) * np.mean(enrolled))


def _sharpness(reading: Reading, groups: list[GroupReading]) -> float | None:
    """The frequency at which the spectrum of the particles' mean image has halved, taking it for Gaussian.

    A spot of variance v answers a Gaussian of unit height and variance t in proportion to t / (t + v), so
    two such Gaussians give v. It includes the particles' own size, which does not change.
    """
    plate = reading.plate
    particles = [group for group in groups if group.group.kind == "particles"]
    if math.hypot(*(group.response[0] for group in particles)) < _LEAST_RESPONSE:
        return None
    variances = np.square([_NARROW_MM, _WIDE_MM]) / plate.pixel_size**2
    responses = np.zeros(2)
    for group in particles:
        for shape, weight in zip(group.shapes, group.expected, strict=True):
            left, top, distance = Shape(shape.x, shape.y, 0).distances(3 * _WIDE_MM / plate.pixel_size)
            under, distance = Patch(left, top, distance).on(reading.observer.image)
            responses += weight * np.einsum(
                "ij,kij->k", under, np.exp(-(distance**2) / variances[:, None, None] / 2)
            )
    narrow, wide = responses / variances
    if not narrow > wide > 0:
        return None
    variance = (wide * variances[1] - narrow * variances[0]) / (narrow - wide) * plate.pixel_size**2
    return math.sqrt(math.log(2) / (2 * variance)) / math.pi if variance > 0 else None
