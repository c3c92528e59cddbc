"""The plain vector distance, for a block of pixels at once."""

import numpy as np
from numba import njit

from mammetry.transport.fast.blocks import read_block
from mammetry.transport.fast.lanes import WIDTH, new_rows, smaller, spread, store
from mammetry.transport.ground import Floats


@njit(nogil=True, cache=True)
def euclidean_distances(examples: Floats, pixels: Floats, rotations: int) -> Floats:
    """The distance from each of ``pixels`` (pixels, bins) to the nearest of ``examples``."""
    count, bins = pixels.shape
    _, scales, orientations = examples.shape
    block, scratch = new_rows(bins, pixels), np.empty((2, bins * WIDTH))
    squares = np.empty(count + WIDTH)
    for start in range(0, count, WIDTH):
        read_block(pixels, start, scratch, block)
        best = spread(np.inf, pixels)
        for example in examples:
            for rotation in range(rotations):
                total = spread(0, pixels)
                for scale in range(scales):
                    for own in range(orientations):
                        turned = own + rotation - (orientations if own + rotation >= orientations else 0)
                        difference = block[scale * orientations + turned] - example[scale, own]
                        total += difference * difference
                best = smaller(best, total)
        store(squares, start, best)
    return np.sqrt(squares[:count])
