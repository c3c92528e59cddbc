"""With this folder on PYTHONPATH, a slot obeys a comment in a PGM film before it reads the film.

That stands in for a decoder that crashes or hangs, and lets a test hold a job at a known point.
"""

import ctypes
import os
import re
import resource
import sys
import time
from pathlib import Path


def obey(order, argument):
    if order == "crash":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    elif order == "hang":
        ctypes.PyDLL(None).pause()  # it keeps the GIL
    elif order == "sleep":
        time.sleep(float(argument))
    elif order == "gate":
        with Path(argument, "arrivals").open("a") as arrivals:
            arrivals.write(f"{os.getpid()}\n")
        while not Path(argument, "open").exists():
            time.sleep(0.02)


if "mammetry_workers.runners.slot" in " ".join(sys.orig_argv):
    from mammetry_workers.analyses import work

    def read_film(stream, *, original=work.read_film, **options):
        if found := re.search(rb"# order: (\w+) ?(.*)", stream.read(512)):
            obey(found[1].decode(), found[2].decode())
        return original(stream, **options)

    work.read_film = read_film
