"""One simulated film, with the truth about it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from pydicom import Dataset

from mammetry.films import Film
from mammetry.simulation import artefacts, detector, dicom, observer, projection
from mammetry.simulation.artefacts import Defect
from mammetry.simulation.detector import Noise
from mammetry.simulation.exposure import Exposure, Geometry
from mammetry.simulation.layout import BLOCK, Detail, Layout, Point
from mammetry.tables import write_table


@dataclass(frozen=True)
class DetailTruth:
    """A detail and its place on the film."""

    x: float
    y: float
    detail: Detail
    geometry: Geometry = field(repr=False)
    noise: Noise = field(repr=False)

    @cached_property
    def detectability(self) -> float:
        """Its d' against the detector's noise, before any processing."""
        return observer.detectability(self.detail, self.geometry, self.noise)


@dataclass(frozen=True)
class GroupTruth:
    kind: str
    name: str
    x: float
    y: float
    details: tuple[DetailTruth, ...]


@dataclass(frozen=True, eq=False)
class Shot:
    film: Film
    layout: Layout
    exposure: Exposure
    geometry: Geometry
    groups: tuple[GroupTruth, ...]
    defects: tuple[Defect, ...]

    @property
    def noise(self) -> Noise:
        """The noise behind the plain block, in the middle of the film."""
        strength = float(detector.heel(self.exposure, (self.geometry.width - 1) / 2))
        return Noise(self.exposure, math.exp(-BLOCK) * strength)

    def group(self, kind: str, name: str) -> GroupTruth:
        return {(group.kind, group.name): group for group in self.groups}[kind, name]

    def to_film(self, x: float, y: float) -> Point:
        column, row = self.geometry.to_film((x, y)).tolist()
        return column, row

    def to_phantom(self, x: float, y: float) -> Point:
        across, down = self.geometry.to_object((x, y)).tolist()
        return across, down

    def regions_csv(self, error: float = 1.0, seed: int = 0) -> bytes:
        """A click on each group, up to ``error`` mm off, as ``enrol`` takes them."""
        random = np.random.default_rng(seed)
        rows = []
        for group in self.groups:
            miss = (
                error
                * self.geometry.scale
                * np.sqrt(random.uniform())
                * np.exp(2j * np.pi * random.uniform())
            )
            rows.append((group.kind, group.name, round(group.x + miss.real), round(group.y + miss.imag)))
        return write_table(("kind", "group", "x", "y"), rows)

    def dataset(self, **tags: Any) -> Dataset:
        """The film as a DICOM data set, given ``unit``, ``acquired_at``, ``mas``, ``patient`` or keywords."""
        return dicom.dataset(self.film, **tags)

    def dicom(self, **tags: Any) -> bytes:
        """The film as a DICOM file. It takes the same tags as ``dataset``."""
        return dicom.encoded(self.dataset(**tags))


def expose(layout: Layout, **settings: Any) -> Shot:
    """Take a film of a layout. The settings are the fields of Exposure."""
    exposure = Exposure(**settings)
    geometry = Geometry.of(exposure, layout.view)
    beam = projection.transmission(layout, geometry).copy()
    artefacts.obstruct(beam, exposure)
    beam *= detector.heel(exposure, np.arange(geometry.width))
    groups = _truth(layout, geometry, exposure, beam)
    # Faults draw from a stream of their own, so that adding one leaves the noise as it was.
    defects = artefacts.plant(beam, exposure, np.random.default_rng([exposure.seed, 5]))
    stored, bits = detector.detect(beam, exposure, np.random.Generator(np.random.SFC64([exposure.seed, 6])))

    inverted = exposure.output != "processed"
    pixels = np.subtract(2**bits - 1, stored, out=stored) if inverted else stored
    film = Film(pixels, exposure.pixel_size, bits, inverted, None, dicom.acquisition(exposure))
    return Shot(film, layout, exposure, geometry, groups, tuple(defects))


def _truth(
    layout: Layout, geometry: Geometry, exposure: Exposure, beam: projection.Image
) -> tuple[GroupTruth, ...]:
    groups = []
    reach = round(8 * geometry.scale)
    for group in layout.groups:
        x, y = geometry.to_film((group.x, group.y)).tolist()
        column, row = min(max(round(x), 0), geometry.width - 1), min(max(round(y), 0), geometry.height - 1)
        around = beam[max(row - reach, 0) : row + reach : 8, max(column - reach, 0) : column + reach : 8]
        noise = Noise(exposure, float(np.median(around)))
        details = [
            detail for detail in layout.details if (detail.kind, detail.group) == (group.kind, group.name)
        ]
        places = geometry.to_film(np.reshape([(detail.x, detail.y) for detail in details], (-1, 2))).tolist()
        truths = (DetailTruth(u, v, d, geometry, noise) for (u, v), d in zip(places, details, strict=True))
        groups.append(GroupTruth(group.kind, group.name, x, y, tuple(truths)))
    return tuple(groups)
