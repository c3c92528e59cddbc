"""Fitting a disk or a line to the image, from a guess at it. The guess's size serves as a weak prior."""

import cv2
import numpy as np

from mammetry.blocks import Image, blur, crop, sample, summit
from mammetry.visibility.observer import Observer
from mammetry.visibility.shapes import Shape

_SIZE_SPREAD = 0.1
"""How far, as a standard deviation, a detail's size is expected to lie from the nominal one."""


def fit_disk(observer: Observer, guess: Shape, *, resize: bool = True) -> Shape:
    reach = round(0.6 / observer.spectrum.pixel_size)
    fits = []
    for factor in np.linspace(0.7, 1.4, 21).tolist() if resize else [1.0]:
        disk = guess._replace(radius=guess.radius * factor)
        left, top, values = template = disk.template(observer.softness)
        around = crop(observer.image, left - reach, top - reach, *(np.add(values.shape[::-1], 2 * reach)))
        response: Image = cv2.matchTemplate(around, values, cv2.TM_CCORR)
        surface = response / observer.deviation(disk, template)
        _, height, _, place = cv2.minMaxLoc(surface)
        x, y = summit(surface, *place)
        fits.append(
            (height * abs(height) - ((factor - 1) / _SIZE_SPREAD) ** 2, disk.moved(x - reach, y - reach))
        )
    return max(fits)[1]


def fit_line(observer: Observer, guess: Shape) -> Shape:
    """Swing the ends sideways, then slide them along the line, in turn."""
    per_mm, nominal = 1 / observer.spectrum.pixel_size, guess.length
    size = round(2.2 * nominal)
    left, top = round(guess.x - size / 2), round(guess.y - size / 2)
    image = blur(crop(observer.image, left, top, size, size), np.hypot(observer.softness, guess.radius / 1.7))
    ends = np.array(guess.moved(-left, -top).ends)
    noise = observer.deviation(guess) / guess.template(observer.softness).values.sum()
    for swing in (0.5, 0.25, 0.08):
        along = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
        offsets = np.linspace(-swing, swing, 17)[:, None] * per_mm * (-along[1], along[0])
        starts, stops = np.repeat(ends[0] + offsets, 17, axis=0), np.tile(ends[1] + offsets, (17, 1))
        paths = starts[:, None] + np.linspace(0, 1, 80)[:, None] * (stops - starts)[:, None]
        best = sample(image, paths).sum(axis=1).argmax()
        ends = np.array([starts[best], stops[best]])

        along = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
        places = ends.mean(axis=0) + np.linspace(-nominal, nominal, 201)[:, None] * along
        sums = np.concatenate([[0], np.cumsum(sample(image, places[None])[0])])
        first, last = np.triu_indices(len(places), 1)
        factor = (last - first + 1) / 100
        height = (sums[last + 1] - sums[first]) / (100 * np.sqrt(factor) * noise)
        merit = height * np.abs(height) - ((factor - 1) / _SIZE_SPREAD) ** 2
        best = np.where((factor > 0.6) & (factor < 1.3), merit, -np.inf).argmax()
        ends = places[[first[best], last[best]]]
    (x, y), (dx, dy) = ends.mean(axis=0).tolist(), ((ends[1] - ends[0]) / 2).tolist()
    return Shape(x + left, y + top, guess.radius, dx, dy)
