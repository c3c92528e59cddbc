"""What ``serve`` and ``worker`` share: waiting for the outside systems, and for a signal to stop."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from mammetry_workers.errors import Unavailable
from mammetry_workers.logs import configure_logging, log_thread_fault
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings

_STARTING_SECONDS = 60

log = structlog.get_logger()


@contextmanager
def daemon(settings: Settings) -> Iterator[Service]:
    """An open service whose ``stopping`` is set by SIGTERM or SIGINT. A further SIGINT kills at once."""
    configure_logging(settings.log_level)
    stopping = threading.Event()

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Thread(target=stopping.set).start()  # the interrupted code may hold the event's lock

    before = {number: signal.signal(number, stop) for number in (signal.SIGTERM, signal.SIGINT)}
    hook, threading.excepthook = threading.excepthook, log_thread_fault
    try:
        with _open_patiently(settings, stopping) as service:
            service.stopping = stopping
            yield service
    finally:
        threading.excepthook = hook
        for number, handler in before.items():
            signal.signal(number, handler)


def _open_patiently(settings: Settings, stopping: threading.Event) -> Service:
    """Servers that were started together with this one may not be up yet."""
    remote = settings.database_url or settings.s3_endpoint
    deadline = time.monotonic() + (_STARTING_SECONDS if remote else 0)
    while True:
        try:
            return Service.open(settings)
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise
            log.warning("waiting to start", cause=error.message)
            if stopping.wait(1):
                raise
