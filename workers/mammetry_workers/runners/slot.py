"""A slot: a warm process that runs one queue's tasks, one at a time. Its supervisor starts it.

It tells the supervisor which claim it holds. It is told to wake or to stop, and dies if the supervisor does.
"""

import os
import socket
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

import structlog

from mammetry_workers.analyses.warming import warm_up
from mammetry_workers.errors import Unavailable
from mammetry_workers.jobs import protocol
from mammetry_workers.jobs.running import run
from mammetry_workers.logs import configure_logging
from mammetry_workers.service import Service

_POLL_SECONDS = 0.5
_MATCHING_NICENESS = 5

log = structlog.get_logger()


class Slot:
    def __init__(self, line: Connection, queue: str) -> None:
        self._line, self._queue = line, queue
        self._service = Service(line.recv())
        self._woken = threading.Event()
        self._stopping = False
        self._busy = threading.Lock()

    def serve(self) -> None:
        settings, broker = self._service.settings, self._service.broker
        configure_logging(settings.log_level)
        if self._queue == "matching":
            os.nice(_MATCHING_NICENESS)  # where the two share a core, a phantom film goes first
        threading.Thread(target=self._listen, daemon=True).start()
        if settings.warm_up:
            try:
                warm_up(self._queue)
            except Exception:
                log.exception("warming up raised")
        self._line.send(None)
        if broker:
            broker.consume(self._queue, f"{self._queue}-{os.getpid()}@{socket.gethostname()}", self._take_one)
            return
        while True:
            self._woken.clear()
            if not self._take_one():
                self._woken.wait(_POLL_SECONDS)

    def _take_one(self) -> bool:
        with self._busy, suppress(Unavailable):
            if not self._stopping and (claim := protocol.claim(self._service, self._queue)):
                self._line.send(claim)
                run(self._service, claim)
                self._line.send(None)
                return True
        return False

    def _listen(self) -> NoReturn:
        with suppress(EOFError, OSError):
            while True:
                if self._line.recv() == "stop":
                    self._stopping = True
                    threading.Thread(target=self._leave_when_idle, daemon=True).start()
                self._woken.set()
        os._exit(1)

    def _leave_when_idle(self) -> NoReturn:
        with self._busy:
            os._exit(0)


if __name__ == "__main__":
    Slot(Connection(int(sys.argv[2])), sys.argv[1]).serve()
