"""Getting signatures into blocks that have a row for each bin and a pixel in each lane."""

from typing import Any

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from mammetry.lanes import Lanes, Rows, load, zeros
from mammetry.transport.fast.compiling import helper, kernel

Mask = np.uint64
NO_LANES = Mask(0)

_ROW_BITS = 1024
"""64 pixels of 16 bits, or 16 of 64. A block of the default grid then fits the fastest cache."""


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


@kernel
def _narrow(values: NDArray[Any], top: Any, narrowed: NDArray[Any]) -> bool:
    zero, exact = top - top, True
    for n in range(len(values)):
        value = values[n] if values[n] > zero else zero
        whole = np.trunc(value if value < top else top)
        narrowed[n] = np.int32(whole)
        exact &= whole == values[n]
    return exact


def empty_row(values: NDArray[Any]) -> Lanes:
    """A block's row of zeros, in the dtype of ``values``. It exists only in compiled code."""
    raise NotImplementedError


@overload(empty_row)
def _empty_row(values):  # type: ignore[no-untyped-def]
    width = _ROW_BITS // values.dtype.bitwidth
    return lambda values: zeros(values, width)


@helper
def read_block(values: NDArray[Any], planar: bool, start: int, scratch: NDArray[Any], block: Rows) -> None:
    """Fills ``block`` with the pixels from ``start`` on. Lanes past the last pixel are empty.

    ``values`` is (bins, pixels) if ``planar``, else (pixels, bins). ``scratch`` has room for two blocks.
    """
    count, bins = values.shape[::-1] if planar else values.shape
    width = len(block[0])
    source, first, stride = scratch[0], 0, width
    if start + width > count:
        source.fill(0)
        for row in range(bins):
            for pixel in range(start, count):
                source[row * width + pixel - start] = values[row, pixel] if planar else values[pixel, row]
    elif planar:
        source, first, stride = values.ravel(), start, count
    else:  # riffling 2**k rows of any length k times transposes them
        source, riffles = values[start : start + width].ravel(), 0
        while 1 << riffles < width:
            _riffle(source, scratch[riffles % 2])
            source, riffles = scratch[riffles % 2], riffles + 1
    for row in range(bins):
        block[row] = load(source, first + row * stride, block[0])


@helper
def _riffle(source: NDArray[Any], target: NDArray[Any]) -> None:
    half = len(source) // 2
    lower = source[half:]
    for n in range(half):
        target[2 * n], target[2 * n + 1] = source[n], lower[n]
