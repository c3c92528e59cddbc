"""Finding specks, disks and lines whose places are not known yet, on a flattened image."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mammetry.blocks import Image, block_means, blur, crop, peaks, sample, summit
from mammetry.visibility.defects import repair_dead_pixels
from mammetry.visibility.noise import NoiseSpectrum
from mammetry.visibility.observer import SURROUND_MM, Observer, eye_filter
from mammetry.visibility.outlines import fit_disk, fit_line
from mammetry.visibility.shapes import Patch, Shape, cover

THRESHOLDS = {"point": 3.5, "disk": 4.2, "line": 4.9}
"""For disks and lines, the d' that noise seldom reaches near a group. Faint points count only in crowds."""
_COARSE_MM = 0.2
_MARGIN_MM = 0.35
_MOST_CANDIDATES = 150
_SHORE_MM = 2.0
"""Whatever lies beyond the plate may reach this far onto it."""
_SECTOR = 11
PLAIN = 8.0


class Sizes(NamedTuple):
    """What to look for, in mm."""

    point: float
    disk: float
    line_width: float
    line_length: float


class Found(NamedTuple):
    shape: Shape
    visibility: float


def detect(
    flat: Image, plate: Image, empty: Image, pixel_size: float, sizes: Sizes
) -> dict[str, list[Found]]:
    """Every point, disk and line, plainest first.

    A disk answers to a line's template too, and a line to a speck's. So the plainest candidate is taken first
    and wiped from the image, and each later one must still show without it.
    """
    flat = repair_dead_pixels(flat)
    spectrum = NoiseSpectrum.measure(flat, empty, pixel_size)
    point, margin = Shape(0, 0, sizes.point / 2 / pixel_size), _MARGIN_MM / pixel_size
    plain = _points(Observer(flat, spectrum), point, 5.0, alone=True)
    observer = Observer(flat * ~cover((item.shape for item in plain), flat.shape, margin), spectrum)
    with_lines = Observer(observer.flat.copy(), spectrum)  # a line may run on through those already wiped
    specks = observer.everywhere(point)
    found: dict[str, list[Found]] = {"disk": [], "line": []}
    for _ in range(2):  # the first round's details may hide fainter ones
        for _, kind, guess in _candidates(observer.flat, empty, pixel_size, sizes):
            if observer.visibility(guess) < THRESHOLDS[kind] - 1.5:
                continue
            shape = fit_disk(observer, guess) if kind == "disk" else fit_line(with_lines, guess)
            if (visibility := observer.visibility(shape)) >= THRESHOLDS[kind] and _even(specks, shape):
                found[kind].append(Found(shape, visibility))
                for view in (observer, with_lines) if kind == "disk" else (observer,):
                    _wipe(view, shape, margin)
    # A faint line or disk may really be a cluster of particles, so only the plain ones are kept out.
    plain = [item for items in found.values() for item in items if item.visibility > PLAIN]
    taken = cover((item.shape for item in plain), flat.shape, 3 * margin)
    found["point"] = _points(Observer(flat * ~taken, spectrum), point, THRESHOLDS["point"], alone=False)
    if found["disk"]:
        radius = float(
            np.median([item.shape.radius for item in found["disk"][: len(found["disk"]) // 2 + 1]])
        )
        whole = Observer(flat, spectrum)
        disks = (fit_disk(whole, item.shape._replace(radius=radius), resize=False) for item in found["disk"])
        found["disk"] = [
            Found(disk, item.visibility) for disk, item in zip(disks, found["disk"], strict=True)
        ]
    inland = cv2.distanceTransform(np.pad(plate, 1).view(np.uint8), cv2.DIST_L2, 3) > _SHORE_MM / pixel_size
    return {
        kind: sorted(
            (item for item in items if _within(inland, item.shape)), key=lambda item: -item.visibility
        )
        for kind, items in found.items()
    }


def round_spots(blocks: Image, empty: Image, block_size: float) -> list[Found]:
    """Plain spots a few mm wide, bright (positive) or dark. Dust and lines are too thin to count."""
    smooth = blur(cv2.medianBlur(blocks, 5), 0.5 / block_size)
    smooth /= 1.4826 * np.median(np.abs(smooth[empty])) + 1e-9
    places = peaks(np.abs(smooth), 6.0, radius=round(2 / block_size))
    if not len(places):
        return []
    heights = smooth[places[:, 1], places[:, 0]]
    ring = np.abs(sample(smooth, places[:, None] + _ring(3 / block_size)) / heights[:, None])
    ridge = np.minimum(ring[:, :16], ring[:, 16:]).max(axis=1) > 0.7
    kept = (np.median(ring, axis=1) < 0.4) & ~ridge
    return [
        Found(Shape(x, y, 1.5 / block_size), height)
        for (x, y), height in zip(places[kept].tolist(), heights[kept].tolist(), strict=True)
    ]


def lone(specks: Image, places: Image, pixel_size: float) -> Image:
    """Which peaks run on in no direction, and so are no part of a line, a hair or a blob."""
    if not len(places):
        return np.zeros(0, bool)
    rings = [sample(specks, places[:, None] + _ring(mm / pixel_size)) for mm in (0.4, 0.7, 1.0, 1.3)]
    runs = np.sort(rings, axis=0)[:2].mean(axis=0).max(axis=1)
    return np.asarray(runs < np.maximum(0.35 * specks[places[:, 1], places[:, 0]], 1.6))


def _within(mask: Image, shape: Shape) -> bool:
    return bool(crop(mask, round(shape.x) + 1, round(shape.y) + 1, 1, 1).all())


def _even(specks: Image, shape: Shape) -> bool:
    """Whether the shape shows all over, and is not just drawn through a few faint particles."""
    values = sample(specks, shape.spread(120)[None])
    return bool(np.median(values) > 0.72 * values.mean())


def _ring(radius: float) -> Image:
    turn = np.arange(32) * np.pi / 16
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn)])


def _points(observer: Observer, point: Shape, least: float, *, alone: bool) -> list[Found]:
    """With ``alone``, only those that are no part of a line or a disk."""
    pixel_size, response = observer.spectrum.pixel_size, observer.everywhere(point)
    places = peaks(response, least, radius=max(1, round(0.15 / pixel_size)))[:10_000]
    if alone:
        places = places[lone(response, places, pixel_size)]
    heights = response[places[:, 1], places[:, 0]]
    return [
        Found(point.moved(*summit(response, x, y)), height)
        for (x, y), height in zip(places.tolist(), heights.tolist(), strict=True)
    ]


def _candidates(flat: Image, empty: Image, pixel_size: float, sizes: Sizes) -> list[tuple[float, str, Shape]]:
    side = max(1, round(_COARSE_MM / pixel_size))
    step, blocks = side * pixel_size, block_means(flat, side)
    observer = Observer(blocks, NoiseSpectrum.measure(blocks, block_means(empty, side) == 1, step))
    disk, half = Shape(0, 0, sizes.disk / 2 / step), sizes.line_length / 2 / step
    angles = np.linspace(0, np.pi, math.ceil(np.pi * sizes.line_length / 0.5), endpoint=False).tolist()
    lines = [Shape(0, 0, sizes.line_width / 2 / step, half * math.cos(a), half * math.sin(a)) for a in angles]
    to_pixels = np.array([[side, 0, (side - 1) / 2], [0, side, (side - 1) / 2]])
    candidates = []
    # Lines may cross at their middles, so each sector of directions puts up its own candidates.
    sectors = [("line", lines[start : start + _SECTOR]) for start in range(0, len(lines), _SECTOR)]
    for kind, shapes in [("disk", [disk]), *sectors]:
        best, which = np.zeros_like(blocks), np.zeros(blocks.shape, np.uint8)
        for index, shape in enumerate(shapes):
            response = observer.everywhere(shape)
            which[response > best] = index
            np.maximum(best, response, out=best)
        for x, y in peaks(best, THRESHOLDS[kind] - 0.7, radius=round(0.6 / step))[:_MOST_CANDIDATES].tolist():
            candidates.append((float(best[y, x]), kind, shapes[which[y, x]].moved(x, y).mapped(to_pixels)))
    return sorted(candidates, reverse=True)


def _wipe(observer: Observer, shape: Shape, margin: float) -> None:
    pixel_size = observer.spectrum.pixel_size
    left, top, distance = shape.distances(3 * SURROUND_MM / pixel_size)
    part = crop(observer.flat, left, top, *distance.shape[::-1]) * (distance <= shape.radius + margin)
    for image, values in ((observer.image, eye_filter(part, pixel_size)), (observer.flat, part)):
        under, taken = Patch(left, top, values).on(image)
        under -= taken
