"""How this package's functions are compiled."""

from numba import njit

from mammetry.compiling import cached

kernel = cached(error_model="numpy")
"""For functions that Python calls."""

helper = njit(error_model="numpy")
"""For functions that only kernels call. They are cached within the kernel, so no cache names their types."""

inlined = njit(inline="always")
"""For small steps of a hot loop, where a call would count references to every array that it is passed."""
