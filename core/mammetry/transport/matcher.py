"""The distance from many signatures to one example, or to the nearest of several."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mammetry.cores import usable_cores
from mammetry.errors import InvalidRequest
from mammetry.transport.backends import BACKENDS
from mammetry.transport.checks import MAX_ARCS, as_signature, as_signatures, check_arcs, check_values, invalid
from mammetry.transport.fast.dispatch import FastSolver
from mammetry.transport.general import best_plan
from mammetry.transport.ground import Floats
from mammetry.transport.options import MAX_GENERAL_PIXELS, Method, Solver, check_options
from mammetry.transport.runs import take

_RUN_VALUES = 2048 * 144
"""Pixels are checked, converted and solved in runs of this many values, which stay in the cache."""


def distance(
    a: ArrayLike,
    b: ArrayLike,
    method: Method = "bpm",
    rotations: bool = True,
    solver: Solver = "fast",
    fraction: float | None = None,
) -> Floats:
    """The distance from the signature ``a`` to each signature in ``b``, using every core.

    ``a`` is (scales, orientations) and ``b`` is (..., scales, orientations); the result is (...). Both hold
    non-negative numbers of any real dtype. With ``rotations``, each distance is the least over the cyclic
    shifts of the orientation axis. The method "partial" matches ``fraction`` of ``a``. Every solver is exact.
    """
    distances = Matcher(as_signature(a, "a"), method, rotations, solver, fraction)(b, threads=usable_cores())
    if method == "partial" and np.isinf(distances).any():
        raise too_faint(fraction)
    return distances


class Matcher:
    """Measures signatures against the nearest of some examples. It may be shared between threads.

    ``examples`` is (scales, orientations) or (examples, scales, orientations). The options are those of
    ``distance``, but a signature too faint for a partial match is infinitely far away, and not an error.
    """

    def __init__(
        self,
        examples: ArrayLike,
        method: Method = "bpm",
        rotations: bool = True,
        solver: Solver = "fast",
        fraction: float | None = None,
    ) -> None:
        check_options(method, solver, fraction, rotations)
        array = as_signatures(examples, "An example")
        check_values(array)
        if array.size == 0:
            raise invalid("There are no examples to match.")
        self._grid = array.shape[-2:]
        self._examples = np.array(array, np.float64, order="C").reshape(-1, *self._grid)
        self._method = method
        self._rotations = self._grid[1] if rotations else 1
        self._fraction = float(fraction or 0)
        self._solver: Solver = "fast" if method == "euclidean" else solver  # it has nothing to transport
        self._solve: Callable[[NDArray[Any]], Floats] = (
            FastSolver(self._examples, method, self._rotations, self._fraction)
            if self._solver == "fast"
            else self._solve_generally
        )

    def __call__(self, b: ArrayLike, where: ArrayLike | None = None, threads: int = 1) -> Floats:
        """The distances (...) of ``b`` (..., scales, orientations). They are infinite outside ``where``."""
        pixels = as_signatures(b, "b", self._grid)
        shape = pixels.shape[:-2]
        wanted = None if where is None else np.flatnonzero(np.broadcast_to(where, shape))
        count = math.prod(shape) if wanted is None else len(wanted)
        check_size(self._solver, count * len(self._examples))
        distances = np.full(math.prod(shape), np.inf)
        length = self._run_length()

        def solve_run(start: int) -> None:
            stop = min(start + length, count)
            run = np.s_[start:stop] if wanted is None else wanted[start:stop]
            taken = take(pixels, run)
            self._check_arcs(taken)
            distances[run] = self._solve(taken)

        starts = range(0, count, length)
        if threads > 1 and len(starts) > 2 and self._solver == "fast":
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(solve_run, starts))
        else:
            for start in starts:
                solve_run(start)
        return distances.reshape(shape)

    def _check_arcs(self, pixels: NDArray[Any]) -> None:
        sparse = self._solver == "fast" and self._method in ("bpm", "euclidean")
        if not sparse and pixels.shape[1] ** 2 > MAX_ARCS:
            own = np.count_nonzero(self._examples, axis=(1, 2)).max()
            check_arcs(own * np.count_nonzero(pixels, axis=1).max())

    def _run_length(self) -> int:
        values = _RUN_VALUES if self._method in ("bpm", "euclidean") else _RUN_VALUES // 32
        return max(values // math.prod(self._grid), 32)

    def _solve_generally(self, pixels: NDArray[Any]) -> Floats:
        check_values(pixels)
        options = self._method, self._rotations, self._fraction, BACKENDS[self._solver]
        return np.array(
            [
                min(best_plan(a, b, *options).distance for a in self._examples)
                for b in pixels.astype(np.float64).reshape(-1, *self._grid)
            ]
        )


def check_size(solver: Solver, comparisons: int) -> None:
    if comparisons > (most := MAX_GENERAL_PIXELS.get(solver, comparisons)):
        raise InvalidRequest(
            "too_many_pixels",
            f"The solver {solver} makes at most {most:,} comparisons, and this needs {comparisons:,}. "
            "Compare fewer pixels (--region), or use the solver fast, which gives the same distances.",
        )


def too_faint(fraction: float | None) -> InvalidRequest:
    return InvalidRequest(
        "fraction_too_large",
        f"A fraction of {fraction} of the example is more than the whole of a signature to be matched. "
        "Lower the fraction, or use the method bpm, which chooses it.",
    )
