"""Random phantoms in the manner of the Leeds TOR(MAM).

The sizes and contrasts are the published ones. The places and arrangements are invented, and differ with
the seed, so that nothing tested on them can lean on one layout.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mammetry.simulation.layout import BLOCK, Detail, Group, Layout, Slab, Tissue, sweep

NAMES = "ABCDEF"
PARTICLE_SIZES = ((0.224, 0.354), (0.18, 0.283), (0.15, 0.226), (0.106, 0.177), (0.09, 0.141), (0.063, 0.106))
FILAMENT_SIZES = (0.40, 0.35, 0.30, 0.25, 0.225, 0.20)
DISK_CONTRASTS = (0.04, 0.03, 0.02, 0.015, 0.01, 0.005)

_MINERAL, _POLYMER = 0.9, 0.05  # attenuation per mm at 20 keV, less what scatter takes from contrast
_RADIUS, _PITCH = 120.0, 20.5
_CORNER = (-_RADIUS / 2, 0.0)

Places = NDArray[np.complex128]


def tormam(seed: int = 0, copy: int = 0) -> Layout:
    """A semicircular plate: 18 groups of details in one half, and breast-like texture in the other.

    Another ``copy`` has the same groups in the same places, as phantoms of one make do. Its particles and
    texture are its own, and its contrasts differ by up to 15%.
    """
    design, making = np.random.default_rng([seed, 1]), np.random.default_rng([seed, 2, copy])
    gain = making.uniform(0.85, 1.15) if copy else 1.0
    count, spread = design.integers(6, 26), design.uniform(2.5, 4.5)
    filament_style, disk_style = (
        design.choice(["fan", "star", "comb", "square"]),
        design.choice(["ring", "row"]),
    )
    places = iter(_cells(design))
    groups, details = [], list[Detail]()
    for index, name in enumerate(NAMES):
        at = next(places)
        groups.append(Group("particles", name, at.real, at.imag))
        for place in at + scattered(making, int(count + making.integers(-2, 3)), spread):
            size = making.uniform(*PARTICLE_SIZES[index])
            details.append(Detail("particles", name, "sphere", *_xy(place), size, gain * _MINERAL * size))

        at, size = next(places), FILAMENT_SIZES[index]
        groups.append(Group("filament", name, at.real, at.imag))
        for place, angle in _filaments(design, filament_style):
            contrast = gain * _POLYMER * size
            details.append(Detail("filament", name, "rod", *_xy(at + place), size, contrast, 10.0, angle))

        at = next(places)
        groups.append(Group("disk", name, at.real, at.imag))
        for place in at + _disks(design, disk_style):
            details.append(Detail("disk", name, "disk", *_xy(place), 3.0, gain * DISK_CONTRASTS[index]))

    radii = (_RADIUS, _RADIUS)
    return Layout(
        view=(_RADIUS + 6, 2 * _RADIUS + 6),
        slabs=(Slab(sweep(_CORNER, radii, -90, 90), BLOCK),),
        tissue=Tissue((_CORNER, *sweep(_CORNER, radii, 0, 90)), int(making.integers(2**31)), 0.07, 0.05),
        groups=tuple(sorted(groups, key=lambda group: ("particles", "filament", "disk").index(group.kind))),
        details=tuple(details),
    )


def scattered(random: Generator, count: int, radius: float, gap: float = 0.6) -> Places:
    """Places in a circle, centred on their mean, no two closer than ``gap``."""
    places: list[complex] = []
    while len(places) < count:
        place = radius * np.sqrt(random.uniform()) * _turn(random)
        if all(abs(place - other) >= gap for other in places):
            places.append(place)
    return np.asarray(np.array(places) - np.mean(places))


def _cells(random: Generator) -> list[complex]:
    """Eighteen places on a jittered square or hexagonal grid, clear of the edges of the plain half."""
    stagger = random.choice([0.0, 0.5])
    row, column = np.mgrid[:7, :7].reshape(2, -1)
    grid = (column + stagger * (row % 2) - 1j * row * np.sqrt(1 - stagger**2)) * _PITCH + (12 - 12j)
    chosen = random.choice(grid[abs(grid) < _RADIUS - 10], 18, replace=False)
    jitter = random.uniform(-1, 1, 18) + 1j * random.uniform(-1, 1, 18)
    return [complex(place) for place in chosen + jitter + complex(*_CORNER)]


def _filaments(random: Generator, style: str) -> Iterator[tuple[complex, float]]:
    """The middles and angles of four filaments."""
    steps = np.arange(4) - 1.5
    wobble = random.uniform(-5, 5, 4)
    middles: NDArray[Any]
    if style == "fan":
        angles = steps * random.uniform(22, 32) + wobble
        middles = random.uniform(6, 7) * np.exp(1j * np.radians(angles))
    elif style == "star":
        angles, middles = steps * 45 + wobble, np.zeros(4, complex)
    elif style == "comb":
        angles, middles = wobble, 1j * steps * random.uniform(2.2, 3.2)
    else:
        angles = steps * 90 + wobble
        middles = 1j * random.uniform(3, 5.5) * np.exp(1j * np.radians(angles))
    turn = _turn(random)
    yield from zip(
        (middles - middles.mean()) * turn, (angles + np.angle(turn, deg=True)).tolist(), strict=True
    )


def _disks(random: Generator, style: str) -> Places:
    if style == "ring":
        return np.asarray(random.uniform(2.8, 4.2) * np.exp(2j * np.pi * np.arange(3) / 3) * _turn(random))
    return np.asarray(random.uniform(4.5, 5.5) * np.arange(-1, 2) * _turn(random))


def _turn(random: Generator) -> complex:
    return complex(np.exp(2j * np.pi * random.uniform()))


def _xy(place: complex) -> tuple[float, float]:
    return float(place.real), float(place.imag)
