"""Finding a mass of uncertain diameter, and the visible share of its border."""

import math

import cv2
import numpy as np

from mammetry.blocks import Image, blur, summit
from mammetry.phantoms.acr.sites import FALSE_ALARMS, Sighting, Site
from mammetry.phantoms.acr.wax import Grid, Wax
from mammetry.visibility.shapes import Shape
from mammetry.visibility.statistics import search_threshold

_RIM_MM = 1.6
_SIZE_STEP = 1.25
_SIZES = range(-2, 4)
"""The diameters tried, as powers of the step: from 0.64 to 1.95 of the one given."""
_LARGEST_MM = 18.0
_SECTORS = 16
_SECTOR_REACH = 1.4
_OUT_OF_ROUND = 0.15
"""The share by which a sector may be fuller or emptier than the rest."""


def rim_template(radius: float, per_mm: float) -> Image:
    """A band just inside a circle against one just outside. Of a small circle, the band is the whole."""
    band = _RIM_MM * per_mm
    half = math.ceil(radius + band)
    along = np.arange(-half, half + 1, dtype=np.float32)
    beyond = np.hypot(along, along[:, None]) - radius
    inner = np.clip(0.5 - beyond, 0, 1) * np.clip(beyond + band + 0.5, 0, 1)
    outer = np.clip(0.5 + beyond, 0, 1) * np.clip(band - beyond, 0, 1)
    return np.asarray(inner - outer * (inner.sum() / outer.sum()), np.float32)


def read_mass(wax: Wax, site: Site) -> Sighting:
    grid, cells = wax.coarse, site.per_mm / wax.coarse.side
    sizes = [size for size in _SIZES if 2 * site.radius * _SIZE_STEP**size <= _LARGEST_MM * site.per_mm]
    radii = [site.radius * _SIZE_STEP**size / grid.side for size in sizes]
    responses = [
        grid.search(
            grid.standardised(rim_template(radius, cells)), site.place, site.reach, radius + _RIM_MM * cells
        )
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
    evenness, all_round = _sectors(wax.fine, shape)
    # A lump on the rim, or a line across it, answers the template too, but leaves most sectors empty.
    if all_round < z / 4:
        return Sighting()
    return Sighting(
        1.0 if evenness > 0.9 else _circular_share(wax.fine, shape, 0.6 * site.radius), z, [shape]
    )


def _sectors(grid: Grid, shape: Shape) -> tuple[float, float]:
    """The share of sectors that are as full as the middling one, and the z of a mass with all of them so."""
    mass = grid.under(shape)
    x, y, half = round(mass.x), round(mass.y), math.ceil(_SECTOR_REACH * mass.radius)
    along = np.arange(-half, half + 1, dtype=np.float32)
    across, down = along + np.float32(x - mass.x), along[:, None] + np.float32(y - mass.y)
    distance = np.hypot(across, down) / mass.radius
    inside = (distance > 0.3) & (distance <= _SECTOR_REACH)
    sectors = np.floor(np.arctan2(down, across) / (2 * np.pi) * _SECTORS).astype(np.intp) % _SECTORS
    counts = np.bincount(sectors[inside], minlength=_SECTORS)
    means = np.bincount(sectors[inside], grid.window(x, y, half)[inside], _SECTORS) / counts.clip(1)
    one = (inside & (sectors == counts.argmax())).astype(np.float32)
    noise = 1 / float(grid.standardised(one).sum())
    usual = float(np.median(means))
    alike = np.abs(means - usual) <= _OUT_OF_ROUND * usual + 3 * noise
    return float(alike.mean()), usual / noise * math.sqrt(_SECTORS)


def _circular_share(grid: Grid, shape: Shape, least: float) -> float:
    """For a mass that is plainly not round: how much its outline follows a circle of ``least`` px or more."""
    mass = grid.under(shape)
    half = math.ceil(2.5 * mass.radius)
    smooth = blur(grid.window(round(mass.x), round(mass.y), half), max(1.5, mass.radius / 10))
    level = float(np.median(smooth[half - 2 : half + 3, half - 2 : half + 3]))
    outlines, _ = cv2.findContours(
        (smooth > 0.4 * level).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    around = [outline for outline in outlines if cv2.pointPolygonTest(outline, (half, half), False) > 0]
    if not around:
        return 0.0
    points = around[0].reshape(-1, 2) @ (1, 1j)
    # Each three points, a little way apart along the outline, propose a circle.
    first = points[:: len(points) // 40 + 1]
    circles = []
    for gap in (len(points) // 7, len(points) // 4):
        second, third = (np.roll(points, -step * gap)[:: len(points) // 40 + 1] - first for step in (1, 2))
        area = 2j * (second.conj() * third).imag
        circles.append(
            (abs(second) ** 2 * third - abs(third) ** 2 * second) / np.where(area == 0, 1e-9, area)
        )
    radii, centres = np.abs(circles).ravel(), (first + np.array(circles)).ravel()
    on_circle = np.abs(np.abs(points - centres[:, None]) - radii[:, None]) <= 0.5 + 0.06 * radii[:, None]
    best = int((on_circle.sum(axis=1) * ((radii > least / grid.side) & (radii < 2 * mass.radius))).argmax())
    turns = np.sort(np.angle(points[on_circle[best]] - centres[best])) / (2 * np.pi)
    gaps = np.diff(turns, append=turns[:1] + 1)
    return float(gaps[gaps < 1 / _SECTORS].sum())
