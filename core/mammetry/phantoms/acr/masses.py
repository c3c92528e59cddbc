"""Finding a mass of uncertain diameter, and the visible share of its border."""

import math
from functools import lru_cache

import numpy as np

from mammetry.blocks import Image, summit
from mammetry.phantoms.acr.extent import visible_share
from mammetry.phantoms.acr.sites import FALSE_ALARMS, Sighting, Site
from mammetry.phantoms.acr.wax import Grid, Wax
from mammetry.visibility.shapes import Shape
from mammetry.visibility.statistics import search_threshold

_RIM_MM = 1.6
_SIZE_STEP = 1.25
_SIZES = range(-2, 4)
"""The diameters tried, as powers of the step: from 0.64 to 1.95 of the one given."""
_LARGEST_MM = 18.0
_SECTORS = 24


def rim_template(radius: float, per_mm: float, x: float = 0.0, y: float = 0.0) -> Image:
    """A band just inside a circle against one just outside. Of a small circle, the band is the whole."""
    band = _RIM_MM * per_mm
    half = math.ceil(radius + band)
    along = np.arange(-half, half + 1, dtype=np.float32)
    beyond = np.hypot(along - x, along[:, None] - y) - radius
    inner = np.clip(0.5 - beyond, 0, 1) * np.clip(beyond + band + 0.5, 0, 1)
    outer = np.clip(0.5 + beyond, 0, 1) * np.clip(band - beyond, 0, 1)
    return np.asarray(inner - outer * (inner.sum() / outer.sum()), np.float32)


def read_mass(wax: Wax, site: Site) -> Sighting:
    grid = wax.coarse
    sizes = [size for size in _SIZES if 2 * site.radius * _SIZE_STEP**size <= _LARGEST_MM * site.per_mm]
    radii = [site.radius * _SIZE_STEP**size / grid.side for size in sizes]
    responses = [
        grid.search(grid.standardised(rim_template(radius, site.per_mm / grid.side)), site.place, site.reach)
        for radius in radii
    ]
    heights = np.array([response.max() for response in responses])
    best = int(heights.argmax())
    z = float(heights[best])
    looks = len(radii) * math.pi * (site.reach / site.per_mm / (_RIM_MM / 2)) ** 2
    if z < search_threshold(looks, FALSE_ALARMS):
        return Sighting(z=z)
    radius = radii[0] * grid.side * _SIZE_STEP ** summit(heights[None], best, 0)[0]
    x, y = grid.best(responses[best], site.place).tolist()
    shape = Shape(x, y, radius)
    return Sighting(_border(wax.fine, shape, site.per_mm), z, [shape])


def _border(grid: Grid, shape: Shape, per_mm: float) -> float:
    mass = grid.under(shape)
    x, y = round(mass.x), round(mass.y)
    template = grid.standardised(rim_template(mass.radius, per_mm / grid.side, mass.x - x, mass.y - y))
    half = len(template) // 2
    sectors = _sectors(half)
    evidence = np.bincount(sectors, (template * grid.window(x, y, half)).ravel())
    # Cells do not divide evenly among sectors, so each is scaled to its own share of the noise.
    weights = np.bincount(sectors, np.square(template).ravel())
    profile = evidence / np.sqrt(np.maximum(weights / weights.sum(), 1e-3))
    weakest = int((profile + np.roll(profile, 1) + np.roll(profile, -1) + np.roll(profile, 2)).argmin())
    return visible_share(np.roll(profile, -weakest), _SECTORS, 1, 0.8 * float(profile.mean()))


@lru_cache(maxsize=64)
def _sectors(half: int) -> Image:
    along = np.arange(-half, half + 1)
    turns = np.arctan2(along[:, None], along) / (2 * np.pi) + 0.01
    return np.asarray(np.floor(turns * _SECTORS).astype(np.intp).ravel() % _SECTORS)
