"""Getting signatures into blocks that have a row for each bin and a pixel in each lane."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mammetry.lanes import Rows, load

WIDTH = 64
Mask = np.uint64
NO_LANES = Mask(0)

_RIFFLES = WIDTH.bit_length() - 1


def whole_numbers(values: NDArray[Any], dtype: type[np.unsignedinteger[Any]]) -> NDArray[Any] | None:
    """Contiguous ``values`` as ``dtype``, if that loses nothing."""
    top = min(np.iinfo(dtype).max, 2**30)
    if values.dtype in (np.float32, np.float64):
        if not float(values.flat[values.flat[:256].argmax()]).is_integer():  # most fractional data ends here
            return None
        narrowed = np.empty(values.shape, dtype)
        return narrowed if _narrow(values.ravel(), values.dtype.type(top), narrowed.ravel()) else None
    if np.can_cast(values.dtype, dtype) or (
        values.dtype.kind in "iu" and int(values.min()) >= 0 and int(values.max()) <= top
    ):
        return values.astype(dtype, copy=False)
    return None


@njit(nogil=True, cache=True)
def _narrow(values: NDArray[Any], top: Any, narrowed: NDArray[Any]) -> bool:
    zero, exact = top - top, True
    for n in range(len(values)):
        value = values[n] if values[n] > zero else zero
        whole = np.trunc(value if value < top else top)
        narrowed[n] = np.int32(whole)
        exact &= whole == values[n]
    return exact


@njit(nogil=True, cache=True)
def read_block(values: NDArray[Any], planar: bool, start: int, scratch: NDArray[Any], block: Rows) -> None:
    """Fills ``block`` with the pixels from ``start`` on. Lanes past the last pixel are empty.

    ``values`` is (bins, pixels) if ``planar``, else (pixels, bins). ``scratch`` is (2, bins * WIDTH).
    """
    count, bins = values.shape[::-1] if planar else values.shape
    source, first, stride = scratch[1 - _RIFFLES % 2], 0, WIDTH
    if start + WIDTH > count:
        source.fill(0)
        for row in range(bins):
            for pixel in range(start, count):
                source[row * WIDTH + pixel - start] = values[row, pixel] if planar else values[pixel, row]
    elif planar:
        source, first, stride = values.ravel(), start, count
    else:  # riffling 2**k rows of any length k times transposes them
        for n in range(_RIFFLES):
            _riffle(scratch[1 - n % 2] if n else values[start : start + WIDTH].ravel(), scratch[n % 2])
    for row in range(bins):
        block[row] = load(source, first + row * stride, WIDTH)


@njit(nogil=True, cache=True)
def _riffle(source: NDArray[Any], target: NDArray[Any]) -> None:
    half = len(source) // 2
    lower = source[half:]
    for n in range(half):
        target[2 * n], target[2 * n + 1] = source[n], lower[n]
