"""Taking a run of pixels out of an array of signatures, however that lies in memory."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from mammetry.compiling import cached

Run = slice | NDArray[np.intp]


def take(signatures: NDArray[Any], run: Run) -> NDArray[Any]:
    """The pixels at these flat indices, as (pixels, bins) in C order, or in F order if they lay in planes."""
    *shape, scales, orientations = signatures.shape
    if signatures.flags.c_contiguous or not shape:
        return np.ascontiguousarray(signatures.reshape(-1, scales * orientations)[run])
    places = np.unravel_index(np.r_[run], shape)
    steps, spare = np.divmod(signatures.strides, signatures.itemsize)
    if steps[-3] != 1 or steps.min() < 0 or spare.any() or signatures.dtype not in (np.uint16, np.float32):
        return np.ascontiguousarray(signatures[places].reshape(-1, scales * orientations))
    extent = steps @ np.subtract(signatures.shape, 1) + 1
    memory = as_strided(signatures, (extent,), (signatures.itemsize,), writeable=False)
    planes = np.add.outer(np.arange(scales) * steps[-2], np.arange(orientations) * steps[-1]).ravel()
    offsets = steps[:-2] @ np.array(places)
    return _gather(memory, planes, offsets).T


@cached()
def _gather(memory: NDArray[Any], planes: NDArray[np.intp], offsets: NDArray[np.intp]) -> NDArray[Any]:
    """``memory[planes[:, None] + offsets]``, copied a stretch of adjacent pixels at a time."""
    result = np.empty((len(planes), len(offsets)), memory.dtype)
    start = 0
    for stop in range(1, len(offsets) + 1):
        if stop == len(offsets) or offsets[stop] != offsets[stop - 1] + 1:
            for row in range(len(planes)):
                source, target = memory[planes[row] + offsets[start] :], result[row, start:]
                for n in range(stop - start):
                    target[n] = source[n]
            start = stop
    return result
