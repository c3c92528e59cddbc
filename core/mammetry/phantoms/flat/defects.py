"""Dead lines, defective pixels, blotches and patches of odd noise on a flat field.

Each search is held to one false alarm in a thousand films of Gaussian noise.
"""

import itertools
import math
from statistics import NormalDist
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, grow, peaks
from mammetry.phantoms.result import Mark
from mammetry.visibility.statistics import masked_blur, polynomial_trend, robust_sd, search_threshold

FALSE_ALARMS = 1e-3
_STRETCH = 64
"""The shortest line looked for, in pixels."""
_BLOTCH_SIGMAS = (0.5, 1.0, 2.0, 4.0, 8.0)
_MOST_BLOTCHES = 200


def _threshold(tests: int) -> float:
    """The z that ``tests`` two-sided looks at noise seldom reach, with a twentieth more for its skew."""
    return -1.05 * NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(tests, 1))


def find_lines(z: Image) -> tuple[list[Mark], Image]:
    """Rows and columns, whole or in part, that differ from their neighbours, and the pixels on them.

    ``z`` is the film less its background, in standard deviations, and 0 outside the block.
    """
    marks, on_line = [], np.zeros(z.shape, bool)
    clipped = z.clip(-3, 3)  # so that one dead pixel does not make a line
    for kind, image, mask in (("column", clipped, on_line), ("row", clipped.T, on_line.T)):
        for place, width, start, end in _columns(image):
            mask[start:end, place : place + width] = True
            middle = place + (width - 1) / 2
            ends = [(middle, float(start)), (middle, end - 1.0)]
            points = ends if kind == "column" else [(y, x) for x, y in ends]
            x, y = np.mean(points, axis=0)
            marks.append(Mark(kind=kind, x=x, y=y, radius=width / 2, points=points))
    return marks, on_line


def _columns(z: Image) -> list[tuple[int, int, int, int]]:
    """The first column, width, first row and end row of each line that runs down the image."""
    edges = np.linspace(0, len(z), max(1, len(z) // _STRETCH) + 1).astype(int)
    sums = np.array([z[start:end].mean(axis=0) for start, end in itertools.pairwise(edges)])
    inside = sums != 0
    sides = np.lib.stride_tricks.sliding_window_view(np.pad(sums, ((0, 0), (10, 10)), "reflect"), 21, axis=1)
    # Sorting so few values is many times quicker than np.median.
    excess = (sums - np.array([np.sort(stretch)[:, 10].copy() for stretch in sides])) * inside
    short = np.abs(excess) > _threshold(2 * excess.size) * robust_sd(excess[inside])
    # A faint line shows only in the mean of a whole column.
    limit = 3 * robust_sd(excess[inside])
    counts = inside.sum(axis=0)
    whole = (excess * ~short).clip(-limit, limit).sum(axis=0) / np.sqrt(counts.clip(1))
    long = np.abs(whole) > _threshold(2 * whole.size) * robust_sd(whole[counts > 0])
    # A plain line drags the background beside it, which would show as a faint one.
    long &= np.convolve(short.any(axis=0), np.ones(41), "same") == 0
    found = []
    flagged = short | (long & inside)
    # Flagged stretches of one column belong to one line, whatever lies between them.
    spanned = np.maximum.accumulate(flagged) & np.maximum.accumulate(flagged[::-1])[::-1]
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(spanned.astype(np.uint8))[2][
        1:
    ].tolist():
        # Take in the stretches at both ends, where the line may start part of the way along.
        start, end = int(edges[max(top - 1, 0)]), int(edges[min(top + height + 1, len(edges) - 1)])
        sign = np.sign(excess[top : top + height, left : left + width].sum())
        strip = sign * z[start:end, left : left + width].mean(axis=1)
        first, last = _bright_run(strip)
        if last - first >= max(_STRETCH // 2, 6 * width):
            found.append((left, width, start + first, start + last))
    return found


def _bright_run(values: NDArray[Any]) -> tuple[int, int]:
    """The run with the greatest sum once half of its own level is taken off."""
    first, last = 0, len(values)
    for _ in range(3):
        sums = np.concatenate([[0], np.cumsum(values - values[first:last].mean() / 2)])
        last = max(1, int((sums - np.minimum.accumulate(sums)).argmax()))
        first = int(sums[:last].argmin())
    return first, last


def find_pixels(z: Image, largest: float) -> tuple[list[Mark], Image]:
    """Pixels and small clusters far from the background. A cluster over ``largest`` pixels is a blotch's."""
    outliers = np.abs(z) > _threshold(z.size)
    rows, columns = np.divmod(np.flatnonzero(outliers), z.shape[1])
    if not rows.size:
        return [], outliers
    clusters = np.asarray(cv2.connectedComponents(outliers.view(np.uint8))[1][rows, columns], np.intp) - 1
    areas = np.bincount(clusters)
    small = areas <= largest
    figures = np.column_stack([areas, *(np.bincount(clusters, place) / areas for place in (columns, rows))])
    marks = [
        Mark(kind="pixel" if area == 1 else "cluster", x=x, y=y, radius=math.sqrt(area / math.pi))
        for area, x, y in figures[small][:1000].tolist()
    ]
    outliers[rows, columns] = small[clusters]
    return marks, outliers


def find_blotches(signal: Image, usable: Image, step: int, cell: float, faintest: float) -> list[Mark]:
    """Light or dark spots from 1 to about 30 mm across, on cells of ``step`` pixels or ``cell`` mm."""
    trend = polynomial_trend(signal, usable, 4)
    relative = np.where(usable, signal / np.maximum(trend, 1e-6) - 1, 0).astype(np.float32)
    found: list[tuple[float, float, float, float]] = []
    for size in _BLOTCH_SIGMAS:
        sigma = size / cell
        inner = masked_blur(relative, usable, sigma)
        contrast = (inner - masked_blur(relative, usable, 2 * sigma)) * usable
        # Near an edge fewer cells are averaged, so the same contrast means less.
        share = cv2.GaussianBlur(usable.astype(np.float32), (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)
        noise = robust_sd(contrast[usable])
        looks = 2 * len(_BLOTCH_SIGMAS) * usable.sum() / sigma**2
        # A Gaussian spot answers with a third of its height at the scale that suits it.
        least = max(1.1 * search_threshold(looks, FALSE_ALARMS) * noise, faintest / 100 / 3)
        heights = np.abs(contrast) * share
        found += [(float(heights[y, x]), x, y, 2 * sigma) for x, y in peaks(heights, least)[:2000].tolist()]
    kept: list[tuple[float, float, float, float]] = []
    for height, x, y, radius in sorted(found, reverse=True):
        if len(kept) < _MOST_BLOTCHES and not any(_echoes((height, x, y, radius), other) for other in kept):
            kept.append((height, x, y, radius))
    return [_round_mark("blotch", x, y, radius, step) for _, x, y, radius in kept]


def _echoes(weak: tuple[float, float, float, float], strong: tuple[float, float, float, float]) -> bool:
    """Whether a peak is a stronger one at another scale, or the ring that the filter draws around it."""
    distance = math.dist(weak[1:3], strong[1:3])
    return distance < (3 if weak[0] < strong[0] / 4 else 1) * (weak[3] + strong[3])


def find_patches(variance: Image, usable: Image, step: int, faintest: float, known: list[Mark]) -> list[Mark]:
    """Places that are noisier or smoother than the rest, other than those of the ``known`` marks."""
    log = np.log(np.maximum(variance, 1e-6 * np.median(variance[usable])))
    excess = (log - polynomial_trend(log, usable, 4)) * usable
    # The logarithm of a sample variance has a long lower tail, which a tenth more allows for.
    least = max(1.1 * _threshold(int(usable.sum())) * robust_sd(excess[usable]), math.log1p(faintest / 100))
    _, _, stats, centres = cv2.connectedComponentsWithStats(grow(np.abs(excess) > least, 1).view(np.uint8))
    marks = [
        _round_mark("variance_patch", x, y, math.sqrt(area / math.pi), step)
        for area, (x, y) in zip(stats[1:, cv2.CC_STAT_AREA].tolist(), centres[1:].tolist(), strict=True)
    ]
    return [
        mark
        for mark in marks
        if all(math.dist((mark.x, mark.y), (other.x, other.y)) > 2 * other.radius + step for other in known)
    ]


def _round_mark(kind: str, x: float, y: float, radius: float, step: int) -> Mark:
    return Mark(kind=kind, x=(x + 0.5) * step - 0.5, y=(y + 0.5) * step - 0.5, radius=radius * step)
