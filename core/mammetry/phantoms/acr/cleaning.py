"""Taking dead lines and grit out of the way, so that they neither hide an object nor pass for one."""

from collections.abc import Sequence

import cv2
import numpy as np

from mammetry.blocks import Image, grow, local_median
from mammetry.visibility.shapes import Shape
from mammetry.visibility.statistics import robust_sd

_GRIT_MM, _GRIT_HEIGHT = 2.2, 10.0
_MOST_LINES = 0.1
"""Past this share of the rows or columns, stripes are the film's texture, and mending them would blur it."""


def mend_lines(pixels: Image, lines: Sequence[Shape]) -> Image:
    """A copy in which each of these rows and columns is the mean of the nearest sound ones."""
    mended = pixels.astype(np.float32)
    columns, rows = [line.x for line in lines if line.dy], [line.y for line in lines if line.dx]
    for view, places in ((mended.T, columns), (mended, rows)):
        if 0 < len(places) < _MOST_LINES * len(view):
            bad = np.rint(places).astype(int)
            sound = np.setdiff1d(np.arange(len(view)), bad)
            after = np.searchsorted(sound, bad)
            view[bad] = (view[sound.take(after - 1, mode="clip")] + view[sound.take(after, mode="clip")]) / 2
    return mended


def wipe_grit(image: Image, means: Image, cell: float) -> None:
    """Smooth over each lump in ``means`` that is too large for a spot. No object is so small and so plain."""
    limit = _GRIT_HEIGHT * robust_sd(means[::3, ::3][means[::3, ::3] != 0])
    if max(means.max(), -means.min()) < limit:
        return
    around = local_median(means, 4)
    height = np.abs(means - around)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((height > 0.4 * limit).view(np.uint8))
    small = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) * cell <= _GRIT_MM
    grit = small & (np.bincount(labels[height >= limit], minlength=count) > 0)
    np.copyto(image, around, where=grow(grit[labels], 2))
