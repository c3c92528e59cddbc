"""Settings for a process of the command line, most of whose life is spent on importing and on ending."""

import atexit
import gc
import os
import threading

_START_SECONDS = 2.0


def start_quickly() -> None:
    """Call this before numpy is imported.

    Imports make many objects and no garbage, so the collector rests for the first moments, and does not go
    through them all again at the end. The commands have pools of their own, and OpenBLAS's only spins.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    timer = threading.Timer(_START_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)
