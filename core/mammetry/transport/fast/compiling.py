"""How this package's functions are compiled."""

from numba import njit

kernel = njit(nogil=True, cache=True, error_model="numpy")
"""For functions that Python calls."""

helper = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
"""For functions that only kernels call. They are cached within the kernel, and need no way in from Python."""

inlined = njit(inline="always")
"""For small steps of a hot loop, where a call would count references to every array that it is passed."""
