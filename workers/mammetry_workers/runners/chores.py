"""What ``serve`` does besides answering. Each chore has a thread, so one that is stuck holds up no other."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import structlog

from mammetry_workers import deliveries
from mammetry_workers.errors import Unavailable
from mammetry_workers.jobs import removal, trash
from mammetry_workers.jobs.sweep import Sweep
from mammetry_workers.service import Service

_SENDING_SECONDS = 0.25
_PARTING_SECONDS = 3

log = structlog.get_logger()


@contextmanager
def doing_chores(service: Service) -> Iterator[None]:
    from mammetry_workers.monitoring.hooks import on_sweep

    deliveries.subscribe(service)
    sweep_seconds = service.settings.sweep_seconds
    chores: dict[str, tuple[Callable[[], object], float]] = {
        "sweep": (Sweep(service), sweep_seconds),
        "monitoring": (partial(on_sweep, service), sweep_seconds),
        "trash": (partial(trash.empty, service), sweep_seconds),
        "retention": (partial(removal.expire, service), 30 * sweep_seconds),
    }
    for name in service.site.destinations:
        chores[f"sending to {name}"] = partial(deliveries.send_due, service, name), _SENDING_SECONDS
    threads = [
        threading.Thread(
            target=_repeat, args=(name, chore, seconds, service.stopping), name=name, daemon=True
        )
        for name, (chore, seconds) in chores.items()
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        service.stopping.set()
        deadline = time.monotonic() + _PARTING_SECONDS
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))


def _repeat(name: str, chore: Callable[[], object], seconds: float, stopping: threading.Event) -> None:
    """A chore outlives any error. A run of failures is logged once."""
    failing = False
    while not stopping.is_set():
        try:
            chore()
        except Exception as error:
            if not failing and isinstance(error, Unavailable):
                log.warning("chore held up", chore=name, cause=error.message)
            elif not failing:
                log.error("chore raised", chore=name, exc_info=error)
            failing = True
        else:
            failing = False
        stopping.wait(seconds)
