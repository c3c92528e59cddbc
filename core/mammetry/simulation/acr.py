"""The two ACR accreditation phantoms: fibres, specks and masses in a wax insert, in a PMMA body."""

import math
from collections.abc import Sequence

import numpy as np

from mammetry.simulation.layout import BLOCK, Detail, Group, Layout, Point, Slab, rectangle, sweep

# Attenuation per mm at 20 keV over that of the wax displaced, less what scatter takes from contrast.
_NYLON, _GLASS, _PHENOLIC, _PMMA = 0.02, 0.8, 0.03, 0.06
_NAMES = "ABCDEF"


def acr_dm(seed: int = 0, scatter: float = 0.0, insert: float = -0.15) -> Layout:
    """The Digital Mammography phantom, whose body covers the detector.

    Each object or speck group lies up to ``scatter`` mm from its nominal place. ``insert`` is the
    attenuation of the wax over that of the body.
    """
    rows = [50.0 - 20 * row for row in range(6)]
    places = [(x, y - lift) for x, lift in ((-20.0, 0.0), (1.0, 1.0), (22.1, 1.1)) for y in rows]
    groups, details = _objects(
        _displaced(places, seed, scatter),
        fibres=(0.89, 0.75, 0.61, 0.54, 0.40, 0.30),
        specks=(0.33, 0.28, 0.23, 0.20, 0.17, 0.14),
        masses=(1.0, 0.75, 0.5, 0.38, 0.25, 0.2),
        ring=6.6,
    )
    cavity = (55.0, 0.0)
    slabs = (
        Slab(rectangle(600, 600), BLOCK),
        Slab(rectangle(70, 130), insert),
        Slab(sweep(cavity, (10, 10)), -_PMMA),
    )
    return Layout((170, 170), slabs, None, groups, details, cavity)


def acr_small(seed: int = 0, scatter: float = 0.0, insert: float = -0.15) -> Layout:
    """The small phantom, whose 16 objects run in rows of four, with raw beam around it."""
    places = [(19.0 * (column - 1.5), 19.0 * (row - 1.5)) for row in range(4) for column in range(4)]
    groups, details = _objects(
        _displaced(places, seed, scatter),
        fibres=(1.56, 1.12, 0.89, 0.75, 0.54, 0.40),
        specks=(0.54, 0.40, 0.32, 0.24, 0.16),
        masses=(2.0, 1.0, 0.75, 0.5, 0.25),
        ring=4.5,
    )
    slabs = (Slab(rectangle(102, 108), BLOCK), Slab(rectangle(80, 80), insert))
    return Layout((120, 126), slabs, None, groups, details)


def _displaced(places: Sequence[Point], seed: int, scatter: float) -> list[Point]:
    random = np.random.default_rng([seed, 3])
    moves = scatter * np.sqrt(random.uniform(size=len(places)))
    moves = moves * np.exp(2j * np.pi * random.uniform(size=len(places)))
    return [(x + move.real, y + move.imag) for (x, y), move in zip(places, moves.tolist(), strict=True)]


def _objects(
    places: list[Point],
    fibres: Sequence[float],
    specks: Sequence[float],
    masses: Sequence[float],
    ring: float,
) -> tuple[tuple[Group, ...], tuple[Detail, ...]]:
    groups, details = [], []
    remaining = iter(places)
    for index, (name, size) in enumerate(zip(_NAMES, fibres, strict=False)):
        x, y = next(remaining)
        groups.append(Group("fibre", name, x, y))
        details.append(Detail("fibre", name, "rod", x, y, size, _NYLON * size, 10.0, 45.0 * (-1) ** index))
    for name, size in zip(_NAMES, specks, strict=False):
        x, y = next(remaining)
        groups.append(Group("specks", name, x, y))
        turns = [math.radians(35 + 72 * step) for step in range(5)]
        for dx, dy in [(0.0, 0.0)] + [(ring * math.cos(turn), ring * math.sin(turn)) for turn in turns]:
            details.append(Detail("specks", name, "sphere", x + dx, y + dy, size, _GLASS * size))
    for name, thickness in zip(_NAMES, masses, strict=False):
        x, y = next(remaining)
        groups.append(Group("mass", name, x, y))
        width = 2 * math.sqrt(thickness * (19 - thickness))  # a cap cut from a sphere 19 mm across
        details.append(Detail("mass", name, "lens", x, y, width, _PHENOLIC * thickness))
    return tuple(groups), tuple(details)
