"""Finding a rectangular insert of known size by its edges, at any angle and of either contrast."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median_low
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import block_means, blur, summit
from mammetry.registration.pose import Pose
from mammetry.registration.scene import MOST_FIELD_MM

_CELL = 1.0
"""The side in mm of the cells on which edges are looked for."""
_ASPECT_TOLERANCE = 0.06
_FIT_REACH = 3.0
_ALIKE = 2.5
"""The most by which the steepness of the insert's sides may differ."""
_LEAST_SUPPORT = 0.6
"""The share of each of three sides that must show an edge. A label or raw beam may hide the rest."""

Span = tuple[float, float]


@dataclass(frozen=True)
class Insert:
    """A rectangle on a film. Its outline cannot tell a half turn or a mirror image: see ``poses``."""

    pose: Pose
    width: float | None
    """In pixels. None if one of the two sides is off the film."""
    length: float | None
    cells: NDArray[Any] = field(repr=False)
    """The film as means of ``step`` x ``step`` pixels, about a millimetre."""
    step: int

    def poses(self, *, square: bool = False) -> list[Pose]:
        """Every pose that lays the rectangle on this outline."""
        return [
            self.pose.model_copy(
                update={"rotation": math.remainder(self.pose.rotation + turn, 360), "mirrored": mirrored}
            )
            for turn in range(0, 360, 90 if square else 180)
            for mirrored in (False, True)
        ]


def find_insert(pixels: NDArray[Any], pixel_size: float, size: Span, magnification: Span) -> Insert | None:
    """The best outline of ``size`` (width, length) mm, enlarged within ``magnification``, that shows at
    least three sides."""
    step = max(1, round(_CELL / pixel_size))
    if min(pixels.shape) < 16 * step or max(pixels.shape) * pixel_size > MOST_FIELD_MM:
        return None
    cells = block_means(pixels, step)
    edges = _Edges(cells)
    scales = magnification[0] / (step * pixel_size), magnification[1] / (step * pixel_size)
    best = None
    for angle in edges.angles(shortest=min(size) * scales[0] * _LEAST_SUPPORT):
        outlines = [outline for turn in (0, 90) for outline in edges.outlines(angle + turn, size, scales)]
        best = max([*outlines, best] if best else outlines, key=lambda outline: outline.support, default=None)
        if best and best.support > 3.8:
            break
    if best is None:
        return None
    _, rough, extent, seen = best
    x, y = (np.array([rough.x, rough.y]) + 0.5) * step - 0.5
    pose = Pose(x=x, y=y, rotation=rough.rotation, pixels_per_mm=rough.pixels_per_mm * step)
    return Insert(*_refine(pixels, pose, size, extent, seen), cells, step)


class _Outline(NamedTuple):
    support: float
    """Up to 1 for each side."""
    pose: Pose
    extent: Span
    seen: NDArray[np.bool_]
    """Which of the left, right, top and bottom sides are on the film."""


class _Side(NamedTuple):
    offset: float
    slope: float
    steepness: float


class _Edges:
    """The cells whose gradient stands well above that of their surroundings."""

    def __init__(self, cells: NDArray[Any]) -> None:
        across, down = cv2.Scharr(cells, cv2.CV_32F, 1, 0), cv2.Scharr(cells, cv2.CV_32F, 0, 1)
        # Processing draws broad slopes beside strong edges, which would otherwise hide a weak edge on them.
        across, down = (slope - blur(slope, 1.5) for slope in (across, down))
        strength = cv2.magnitude(across, down)
        # Eight levels to an octave, so that OpenCV's fast median of bytes serves any grey scale.
        floor = max(float(strength.max()) * 2.0**-24, 1e-30)
        level = (8 * np.log2(np.maximum(strength, floor) / floor)).astype(np.uint8)
        crest = strength > 0.6 * cv2.dilate(strength, np.ones((5, 5), np.uint8))
        self.mask = (crest & (level > cv2.medianBlur(level, 15) + 12)).astype(np.uint8)
        rows, columns = np.nonzero(self.mask)
        self.points = np.column_stack([columns, rows]).astype(np.float64)
        self.normals = (
            np.column_stack([across[rows, columns], down[rows, columns]]) / strength[rows, columns, None]
        )

    def angles(self, shortest: float) -> list[float]:
        """The directions, modulo a right angle, of the longest straight edges."""
        lines = cv2.HoughLines(self.mask, 2, math.radians(1), max(1, int(shortest)))
        if lines is None:
            return []
        degrees = np.rint(np.degrees(lines.reshape(-1, 2)[:200, 1])) % 90
        return list(dict.fromkeys(map(float, degrees)))[:8]

    def outlines(self, angle: float, size: Span, scales: Span) -> Iterator[_Outline]:
        """Each rectangle at this angle that the edges bear out."""
        frame = Pose(x=0, y=0, rotation=angle, pixels_per_mm=1)
        places, facing = frame.to_phantom(self.points), np.abs(frame.to_phantom(self.normals)) > 0.9
        sides = [places[facing[:, axis]] for axis in (0, 1)]
        lines = [_lines(sides[axis][:, axis], size[1 - axis] * scales[0] / 2) for axis in (0, 1)]
        for spans, scale in _rectangles(lines, size, scales):
            shares = (
                self._support(frame, sides[axis], axis, at, spans[1 - axis])
                for axis in (0, 1)
                for at in spans[axis]
            )
            support = np.array(
                list(itertools.takewhile(lambda share: not share < _LEAST_SUPPORT / 2, shares))
            )
            seen = ~np.isnan(support)
            if len(seen) == 4 and np.count_nonzero(support >= _LEAST_SUPPORT) >= 3:
                x, y = frame.to_film(np.mean(spans, axis=1))
                width, length = np.ptp(spans, axis=1) / scale
                pose = Pose(x=x, y=y, rotation=angle, pixels_per_mm=scale)
                yield _Outline(float(support[seen].sum()), pose, (width, length), seen)

    def _support(self, frame: Pose, places: NDArray[Any], axis: int, at: float, span: Span) -> float:
        """The share of a side that shows an edge, or NaN if most of the side is off the film."""
        along = np.arange(span[0], span[1], 2.0)
        side = np.full((len(along), 2), at)
        side[:, 1 - axis] = along
        x, y = frame.to_film(side).T
        height, width = self.mask.shape
        on_film = (x >= 2) & (y >= 2) & (x <= width - 3) & (y <= height - 3)
        if np.count_nonzero(on_film) < len(along) / 2:
            return math.nan
        near = places[np.abs(places[:, axis] - at) <= 1.5, 1 - axis]
        shown = np.bincount(np.searchsorted(along, near[near < span[1]]), minlength=len(along) + 1)[1:] > 0

        return np.count_nonzero(shown & on_film) / len(along)


def _lines(offsets: NDArray[Any], shortest: float) -> list[float]:
    """The offsets at which edge cells pile up, for the six highest piles."""
    if offsets.size == 0:
        return []
    start = offsets.min()
    votes = np.convolve(np.bincount(np.rint(offsets - start).astype(int)), np.ones(3))[1:-1]
    found: list[float] = []
    while len(found) < 6 and votes[peak := int(votes.argmax())] >= shortest:
        found.append(float(offsets[np.abs(offsets - start - peak) <= 2].mean()))
        votes[max(0, peak - 3) : peak + 4] = 0
    return sorted(found)


def _rectangles(lines: list[list[float]], size: Span, scales: Span) -> Iterator[tuple[list[Span], float]]:
    """The spans, on both axes, of each rectangle of the right size that has three or four of the lines."""
    for axis, other in ((0, 1), (1, 0)):
        for low, high in itertools.combinations(lines[axis], 2):
            scale = (high - low) / size[axis]
            if not scales[0] <= scale <= scales[1]:
                continue
            reach = scale * size[other]
            spans = [
                (start, end)
                for start, end in itertools.combinations(lines[other], 2)
                if abs(end - start - reach) <= _ASPECT_TOLERANCE * reach
            ] or [span for at in lines[other] for span in ((at, at + reach), (at - reach, at))]
            for span in spans:
                yield [(low, high), span][:: 1 - 2 * axis], scale


def _refine(
    pixels: NDArray[Any], rough: Pose, size: Span, extent: Span, seen: NDArray[np.bool_]
) -> tuple[Pose, float | None, float | None]:
    """The pose, width and length, from each seen side at full resolution."""
    pixels = pixels if pixels.dtype == np.uint16 else np.asarray(pixels, np.float32)

    def fit(side: int, at: float) -> _Side | None:
        frame = rough.model_copy(update={"rotation": rough.rotation + 90 * (side // 2)})
        return _fit_side(pixels, frame, at, extent[1 - side // 2])

    outward = (-1, 1, -1, 1)
    fits = {side: fit(side, outward[side] * extent[side // 2] / 2) for side in np.flatnonzero(seen).tolist()}
    usual = median_low([found.steepness for found in fits.values() if found] or [0.0])
    offsets, slopes = np.full(4, math.nan), []
    for side, found in fits.items():
        if found and found.steepness > _ALIKE * usual:
            # This is the edge of the beam or of the body. The insert's own may lie just inside it.
            found = fit(side, found.offset - outward[side] * (_FIT_REACH + 1.2))
            found = found if found and usual / _ALIKE < found.steepness < usual * _ALIKE else None
        if found:
            offsets[side] = found.offset
            slopes.append((found.slope, extent[1 - side // 2] ** 3))
    low, high = offsets[0::2], offsets[1::2]
    spans = high - low
    whole = ~np.isnan(spans)
    scale = float(spans[whole].sum() / np.array(size)[whole].sum()) if whole.any() else 1.0
    half = scale * np.array(size) / 2
    x, y = rough.to_film(np.nan_to_num(np.where(whole, (low + high) / 2, np.fmax(low + half, high - half))))
    slope = sum(slope * weight for slope, weight in slopes) / (sum(weight for _, weight in slopes) or 1)
    rotation = math.remainder(rough.rotation - math.degrees(math.atan(slope)), 360)
    width, length = (None if math.isnan(span) else span * rough.pixels_per_mm for span in spans.tolist())
    return Pose(x=x, y=y, rotation=rotation, pixels_per_mm=rough.pixels_per_mm * scale), width, length


def _fit_side(pixels: NDArray[Any], frame: Pose, at: float, length: float) -> _Side | None:
    """The edge that runs down the frame near x = ``at``."""
    step, reach, count = 1 / frame.pixels_per_mm, _FIT_REACH, 12
    stretch, columns = int(0.9 * length / step / count), int(2 * reach / step) + 1
    top = -(count * stretch - 1) * step / 2
    strip = frame.sample(pixels, (at - reach, top), (count * stretch, columns), step)
    profiles = strip.reshape(count, stretch, columns).mean(axis=1, dtype=np.float32)
    steepness = np.abs(np.diff(cv2.GaussianBlur(profiles, (0, 1), 0.25 / step), axis=1))
    along = top + ((np.arange(count) + 0.5) * stretch - 0.5) * step
    crests = [summit(row[None], int(row.argmax()), 0)[0] for row in steepness]
    across = at - reach + (np.array(crests) + 0.5) * step
    middles = frame.to_film(np.column_stack([across, along]))
    on_film = ((middles > 0.5 / step) & (middles < np.array(pixels.shape[::-1]) - 1 - 0.5 / step)).all(axis=1)
    along, across = along[on_film], across[on_film]
    if len(along) < 3:
        return None
    first, second = np.triu_indices(len(along), 1)
    slope = float(np.median((across[second] - across[first]) / (along[second] - along[first])))
    return _Side(
        float(np.median(across - slope * along)), slope, float(np.median(steepness[on_film].max(axis=1)))
    )
