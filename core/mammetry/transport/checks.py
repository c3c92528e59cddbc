"""What counts as a signature."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammetry.errors import InvalidRequest

MAX_VALUE = 1e150
"""Squares and sums of larger values would overflow."""

MAX_ARCS = 2048**2
"""The most pairs of non-zero bins in one dense transportation problem."""


def as_signatures(values: ArrayLike, name: str, grid: tuple[int, ...] | None = None) -> NDArray[Any]:
    """``values`` as a real array (..., scales, orientations). ``check_values`` looks at what it holds."""
    if np.ma.is_masked(values):
        raise invalid(f"{name} has masked values. Fill them first.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise invalid(f"{name} is not a rectangular array.") from None
    if array.dtype.kind not in "buif":
        raise invalid(f"{name} should hold real numbers, not {array.dtype}.")
    if array.ndim < 2 or 0 in array.shape[-2:]:
        raise invalid(f"{name} has shape {array.shape}, but a signature is (scales, orientations).")
    if grid is not None and array.shape[-2:] != grid:
        raise invalid(f"The signatures are on different grids: {grid} and {array.shape[-2:]}.")
    return array


def as_signature(values: ArrayLike, name: str, grid: tuple[int, ...] | None = None) -> NDArray[Any]:
    """``values`` as one valid signature."""
    array = as_signatures(values, name, grid)
    if array.ndim != 2:
        raise invalid(f"{name} should be one signature (scales, orientations), not of shape {array.shape}.")
    check_values(array)
    return array


def check_values(signatures: NDArray[Any]) -> None:
    if signatures.size == 0 or signatures.dtype.kind in "bu":
        return
    if signatures.min() < 0:
        raise invalid("A signature holds a negative value. Transport moves mass, which cannot be negative.")
    if signatures.dtype.kind == "f" and not float(signatures.max()) <= MAX_VALUE:
        raise invalid(f"A signature holds NaN, infinity or a value above {MAX_VALUE:g}.")


def check_arcs(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise invalid(
            f"Two of the signatures have {arcs:,} pairs of non-zero bins, and the limit is {MAX_ARCS:,}. "
            "Use a coarser grid, or the method bpm with the solver fast, which has no limit."
        )


def invalid(message: str) -> InvalidRequest:
    return InvalidRequest("invalid_signature", message)
