"""Finding a fibre, and its visible length."""

import math

import cv2
import numpy as np

from mammetry.blocks import Image, summit
from mammetry.phantoms.acr.sites import FALSE_ALARMS, Sighting, Site
from mammetry.phantoms.acr.wax import Grid, within
from mammetry.registration.pose import Pose
from mammetry.visibility.shapes import Shape, cover
from mammetry.visibility.statistics import search_threshold

_TURN, _TURN_STEP = 12, 4
"""Degrees by which a fibre may be askew, and between the angles tried."""
_SURROUND_MM = 1.5
_OVERRUN_MM = 9.0
"""How far beyond each end the profile runs, to tell a fibre from a scratch or a dead line."""
_MOST_LINES = 3
_SHORTER = 18.4
"""Chi-squared at 99.99%, for two ends: the evidence needed that a fibre is not whole."""
_BREAK = 3.0
"""Standard deviations by which a stretch must fall short of half the fibre's contrast to be a break."""
_SMOOTHING = 0.6
"""Cells. The blur that lets the grid be sampled at any angle without a change in its noise."""


def cross_section(offsets: Image, width: float, per_mm: float) -> Image:
    """A ridge ``width`` cells wide in a trough that cancels any smooth background."""
    ridge = np.exp(-0.5 * (offsets / max(width / 3.2, 0.4)) ** 2)
    trough = np.exp(-((offsets / (width / 2 + 0.75 * _SURROUND_MM * per_mm)) ** 4))
    return np.asarray(ridge - trough * (ridge.sum() / trough.sum()), np.float32)


def line_template(width: float, length: float, angle: float, per_mm: float) -> Image:
    """A fibre at any angle, as a square of cells."""
    half = math.ceil(math.hypot(length / 2, width / 2 + _SURROUND_MM * per_mm / 2))
    x = np.arange(-half, half + 1, dtype=np.float32)
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    along, across = x * cos + x[:, None] * sin, x[:, None] * cos - x * sin
    return cross_section(np.where(np.abs(along) <= length / 2, across, 1e3), width, per_mm)


def read_fibre(grid: Grid, site: Site) -> Sighting:
    """The plainest fibre near the site, with its unbroken length."""
    search = _Search(grid, site)
    first, last = (0.0, 179.0) if site.angle is None else (site.angle - _TURN, site.angle + _TURN + 1)
    angles = np.arange(first, last, _TURN_STEP).tolist()
    looks = len(angles) * math.pi * search.reach**2 * 4 / (search.length * max(search.width / 2, 1))
    overrun = round(_OVERRUN_MM * search.per_mm)
    for _ in range(_MOST_LINES):
        z, x, y, angle = max(search.best(angle) for angle in angles)
        for step in (_TURN_STEP / 2, _TURN_STEP / 4):
            z, x, y, angle = max((z, x, y, angle), search.best(angle - step), search.best(angle + step))
        if z < search_threshold(looks, FALSE_ALARMS):
            return Sighting(z=z)
        profile = search.ridges(x, y, angle, search.length // 2 + overrun, 0)[0] * math.sqrt(search.length)
        level, tail = z / math.sqrt(search.length), overrun // 2
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        if min(profile[:tail].mean(), profile[-tail:].mean()) < max(level / 2, 2 / math.sqrt(tail)):
            length, z = _unbroken(profile[tail:-tail], search.length, max(3, round(search.per_mm)) | 1, level)
            x, y = grid.to_film(np.array([x, y]) + search.corner).tolist()
            shape = Shape(x, y, site.target.size / 2 * site.per_mm, site.radius * cos, site.radius * sin)
            return Sighting(length / search.length * 2 * site.radius / site.per_mm, z, [shape])
        line = Shape(x, y, 2.5, 2 * search.half * cos, 2 * search.half * sin)
        search.cells[cover([line], search.cells.shape, 0)] = 0
    return Sighting()


def _unbroken(profile: Image, whole: int, window: int, level: float) -> tuple[int, float]:
    """The length of the unbroken run that best explains a profile, and the z of a whole fibre like it.

    ``profile`` has noise of unit variance, and a fibre raises ``whole`` samples of it by about ``level``.
    A break is at least ``window`` samples long.
    """
    smooth = np.convolve(profile, np.ones(window) / window, "same")
    breaks = np.concatenate([[0], np.cumsum(smooth < level / 2 - _BREAK / math.sqrt(window))])
    # Whatever crosses the fibre must not pass for the best of it.
    sums = np.concatenate([[0], np.cumsum(np.minimum(profile, 2 * level + 2))])
    lengths = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    evidence = np.maximum(sums - sums[:, None], 0) ** 2 / np.maximum(lengths, 1)
    evidence[(lengths <= 0) | (breaks != breaks[:, None])] = 0
    best, length = float(evidence.max()), int(lengths.flat[evidence.argmax()])
    if (entire := float(evidence.diagonal(whole).max())) > max(0, best - _SHORTER):
        best, length = entire, whole
    return length, math.sqrt(best * whole / max(length, 1))


class _Search:
    """The cells around one site, turned so that a trial fibre lies along a row."""

    def __init__(self, grid: Grid, site: Site) -> None:
        self.per_mm = site.per_mm / grid.side
        self.width = site.target.size * self.per_mm
        self.length = 2 * round(site.radius / grid.side) + 1
        self.reach = math.ceil(site.reach / grid.side)
        self.flank = math.ceil(self.width / 2 + _SURROUND_MM * self.per_mm)
        self.half = self.reach + self.length // 2 + round(_OVERRUN_MM * self.per_mm)
        x, y = np.rint(grid.to_cells(site.place)).astype(int).tolist()
        self.corner = np.array([x, y]) - self.half
        self.cells = cv2.GaussianBlur(grid.window(x, y, self.half), (5, 5), _SMOOTHING)
        section = cross_section(np.arange(-self.flank, self.flank + 1.0), self.width, self.per_mm)
        # Linear interpolation blurs too, by a sixth of a square cell on average.
        whole = np.pad(np.tile(section[:, None], self.length), 2)
        whole = cv2.GaussianBlur(whole, (5, 5), math.sqrt(_SMOOTHING**2 + 1 / 6))
        self.section = section * float(grid.standardised(whole).max() / whole.max())

    def ridges(self, x: float, y: float, angle: float, along: int, across: int) -> Image:
        """The response to the cross-section, from -``across`` to ``across`` and -``along`` to ``along``."""
        frame, top = Pose(x=x, y=y, rotation=angle, pixels_per_mm=1), across + self.flank
        strip = frame.sample(self.cells, (-along, -top), (2 * top + 1, 2 * along + 1), 1)
        return cv2.filter2D(strip, -1, self.section[:, None])[self.flank : -self.flank]

    def best(self, angle: float) -> tuple[float, float, float, float]:
        """The z, place and angle of the plainest fibre at an angle."""
        end = self.length // 2
        ridges = self.ridges(self.half, self.half, angle, self.reach + end, self.reach)
        z = cv2.boxFilter(ridges, -1, (self.length, 1), normalize=False)[:, end:-end] * within(self.reach)
        _, top, _, peak = cv2.minMaxLoc(z)
        along, across = (offset - self.reach for offset in summit(z, *peak))
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        return top, self.half + along * cos - across * sin, self.half + along * sin + across * cos, angle
