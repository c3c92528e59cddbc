"""Distance matrices, in the form that scikit-learn takes as ``precomputed``."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammetry.cores import usable_cores
from mammetry.errors import InvalidRequest
from mammetry.transport.checks import as_signatures, check_values, invalid
from mammetry.transport.ground import Floats
from mammetry.transport.matcher import Matcher, too_faint
from mammetry.transport.options import Method, check_options

MAX_PAIRS = 20_000**2
"""A matrix of 3.2 GB."""


def pairwise_distances(
    x: ArrayLike,
    y: ArrayLike | None = None,
    method: Method = "bpm",
    rotations: bool = True,
    fraction: float | None = None,
) -> Floats:
    """The matrix of ``distance(x[i], y[j])``, using every core. Both are (signatures, scales, orientations).

    Without ``y``, it is that of ``x`` with itself: exactly symmetric, and 0 on the diagonal, for every method
    but "partial".
    """
    check_options(method, "fast", fraction, rotations)
    rows = as_list(x, "x")
    columns = rows if y is None else as_list(y, "y", rows.shape[1:])
    if len(rows) * len(columns) > MAX_PAIRS:
        raise InvalidRequest(
            "too_many_pixels",
            f"A matrix of {len(rows):,} by {len(columns):,} has more than {MAX_PAIRS:,} distances. "
            "Take a sample of the signatures, or embed them.",
        )
    check_values(rows)
    check_values(columns)
    matrix = np.zeros((len(rows), len(columns)))
    symmetric = method != "partial"

    def measure(example: NDArray[Any], others: NDArray[Any]) -> Floats:
        return Matcher(example, method, rotations, fraction=fraction)(others)

    def fill_row(n: int) -> None:
        matrix[n] = measure(rows[n], columns)

    def fill_column(n: int) -> None:
        matrix[:, n] = measure(columns[n], rows)

    def fill_both(n: int) -> None:
        matrix[n, :n] = matrix[:n, n] = measure(rows[n], rows[:n])

    if symmetric and y is None:
        fill, count = fill_both, len(rows)
    elif symmetric and len(columns) < len(rows):  # long runs are the quickest
        fill, count = fill_column, len(columns)
    else:
        fill, count = fill_row, len(rows)
    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(fill, range(count)))
    if not symmetric and np.isinf(matrix).any():
        raise too_faint(fraction)
    return matrix


def as_list(values: ArrayLike, name: str, grid: tuple[int, ...] | None = None) -> NDArray[Any]:
    array = as_signatures(values, name, grid)
    if array.ndim != 3:
        raise invalid(f"{name} should be (signatures, scales, orientations), not of shape {array.shape}.")
    return array
