"""Turning signatures, which lie pixel by pixel in memory, into blocks with one pixel in each lane."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mammetry.transport.fast.lanes import WIDTH, Rows, load

_SHUFFLES = WIDTH.bit_length() - 1


def whole_numbers(values: NDArray[Any], dtype: type[np.unsignedinteger[Any]]) -> NDArray[Any] | None:
    """Contiguous ``values`` as ``dtype``, if that loses nothing."""
    top = min(np.iinfo(dtype).max, 2**30)
    if values.dtype in (np.float32, np.float64):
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
def read_block(pixels: NDArray[Any], start: int, scratch: NDArray[Any], block: Rows) -> None:
    """Fills ``block``, a row a bin, from ``pixels[start:]``. ``scratch`` is (2, bins * WIDTH).

    Lanes past the last pixel are empty. Riffling 2**k rows of any length k times transposes them.
    """
    bins = pixels.shape[1]
    source = pixels[start : start + WIDTH].ravel()
    if len(source) < bins * WIDTH:
        for n in range(bins * WIDTH):
            scratch[1, n] = source[n] if n < len(source) else 0
        _riffle(scratch[1], scratch[0])
    else:
        _riffle(source, scratch[0])
    for shuffle in range(1, _SHUFFLES):
        _riffle(scratch[1 - shuffle % 2], scratch[shuffle % 2])
    transposed = scratch[1 - _SHUFFLES % 2]
    for row in range(bins):
        block[row] = load(transposed, row * WIDTH)


@njit(nogil=True, cache=True)
def _riffle(source: NDArray[Any], target: NDArray[Any]) -> None:
    half = len(source) // 2
    lower = source[half:]
    for n in range(half):
        target[2 * n], target[2 * n + 1] = source[n], lower[n]
