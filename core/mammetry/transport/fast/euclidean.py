"""The plain vector distance, for a block of pixels at once."""

import numpy as np

from mammetry.lanes import minimum, new_rows, spread, store
from mammetry.transport.fast.blocks import empty_row, read_block
from mammetry.transport.fast.compiling import kernel
from mammetry.transport.ground import Floats


@kernel
def euclidean_distances(examples: Floats, values: Floats, planar: bool, rotations: int) -> Floats:
    """The distance from each pixel of ``values`` (see ``read_block``) to the nearest of ``examples``."""
    count, bins = values.shape[::-1] if planar else values.shape
    _, scales, orientations = examples.shape
    zero = empty_row(values)
    width = len(zero)
    block, scratch = new_rows(bins, zero), np.empty((2, bins * width))
    squares = np.empty(count + width)
    for start in range(0, count, width):
        read_block(values, planar, start, scratch, block)
        best = spread(np.inf, zero)
        for example in examples:
            for rotation in range(rotations):
                total = zero
                for scale in range(scales):
                    for own in range(orientations):
                        turned = own + rotation - (orientations if own + rotation >= orientations else 0)
                        difference = block[scale * orientations + turned] - example[scale, own]
                        total += difference * difference
                best = minimum(best, total)
        store(squares, start, best)
    return np.sqrt(squares[:count])
