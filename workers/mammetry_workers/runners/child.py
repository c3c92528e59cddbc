"""A slot's process, as its supervisor sees it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe

import psutil

from mammetry_workers.jobs.protocol import Claim
from mammetry_workers.settings import Settings

# A terminal or an init system signals the whole group, and only the supervisor may act on that. So a slot
# ignores both signals before it imports anything.
_START = (
    "import runpy, signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "signal.signal(signal.SIGTERM, signal.SIG_IGN); "
    "runpy.run_module('mammetry_workers.runners.slot', run_name='__main__')"
)


class Child:
    def __init__(self, settings: Settings, queue: str) -> None:
        self.queue = queue
        self.born = time.monotonic()
        self.ready = False
        self.claim: Claim | None = None
        self.worked = self.frozen = self.unwanted = 0.0
        """For how many seconds, of this claim, it has worked, been stopped, and held what it has lost."""
        self.line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, queue, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                # Slots are what use the cores, so no library may start a pool of its own.
                env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ},
            )
        self.tell(settings)
        os.set_blocking(self.line.fileno(), False)

    def tell(self, message: object) -> None:
        with suppress(OSError):  # it is dead, or too busy to have read the last thousand
            self.line.send(message)

    def listen(self) -> bool:
        """Take in what it has said, and say whether it is still alive."""
        try:
            while self.line.poll():
                self.claim, self.ready = self.line.recv(), True
                self.worked = self.frozen = self.unwanted = 0.0
        except (EOFError, OSError):
            return False
        return True

    def is_stopped(self) -> bool:
        try:
            return psutil.Process(self._process.pid).status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False

    def bury(self) -> str:
        """Kill it if it lives, and say how it ended."""
        if not self.listen():
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
        self._process.kill()
        status = self._process.wait()
        self.listen()
        self.line.close()
        if status == -signal.SIGKILL:
            return "its process was killed, perhaps for want of memory"
        if status < 0:
            return f"its process died of a signal: {signal.strsignal(-status)}"
        return f"its process exited with status {status}"
