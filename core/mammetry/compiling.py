"""Compiling with numba, and keeping the compiled code wherever it can be kept.

numba tries NUMBA_CACHE_DIR, the folder of the source, and then the home folder. If it can write to none of
them, as in many containers, it refuses to define the function at all.
"""

import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def cached(**options: Any) -> Callable[[F], F]:
    """``njit(nogil=True, cache=True)``, for a function that Python calls. It works on a read-only install."""

    def decorate(function: F) -> F:
        compiled = numba.njit(nogil=True, **options)(function)
        if compiled is not function and not _keep(compiled):  # NUMBA_DISABLE_JIT returns the function
            _keep_in_temporary_folder(compiled)
        return cast("F", compiled)

    return decorate


def _keep(compiled: Any) -> bool:
    try:
        compiled.enable_caching()
    except RuntimeError:
        return False
    return True


def _keep_in_temporary_folder(compiled: Any) -> None:
    """The cache is code, so it must be a folder that nobody else can write to. Failing that, keep nothing."""
    try:
        folder = Path(tempfile.gettempdir(), f"mammetry-numba-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except (OSError, AttributeError):  # Windows has no getuid
        return
    if found.st_uid == os.getuid() and found.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700:
        settings = vars(numba.config)
        chosen, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
        _keep(compiled)
        settings["CACHE_DIR"] = chosen
