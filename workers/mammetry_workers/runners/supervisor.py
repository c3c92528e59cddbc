"""Keeping slots alive, and their leases with them.

The analysis runs in the slot and the lease is renewed from here. So no long call that holds the GIL can cost
a lease, a crash is seen at once, and a slot that hangs can be killed.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import wait

import structlog

from mammetry_workers.database import new_id
from mammetry_workers.errors import Unavailable
from mammetry_workers.jobs import QUEUES, metrics, protocol
from mammetry_workers.runners.child import Child
from mammetry_workers.service import Service

_RESPAWN_SECONDS = 1.0
_UNWANTED_SECONDS = 3.0
"""How long a slot has to notice a cancellation itself. Killing it costs a warm process."""

log = structlog.get_logger()


@contextmanager
def supervising(service: Service, queues: Sequence[str] = QUEUES) -> Iterator[None]:
    """Run this process's slots. On leaving, their tasks may finish; those that take too long are put back."""
    supervisor = _Supervisor(service, queues)
    thread = threading.Thread(target=supervisor.run, name="supervisor", daemon=True)
    service.on_work = supervisor.wake
    thread.start()
    try:
        yield
    finally:
        supervisor.stop()
        thread.join()


class _Supervisor:
    def __init__(self, service: Service, queues: Sequence[str]) -> None:
        self._service, self._settings = service, service.settings
        slots = {"scoring": self._settings.scoring_slots, "matching": self._settings.matching_slots}
        self._id = new_id()
        self._children: list[Child] = []
        self._vacancies = [(queue, 0.0) for queue in queues for _ in range(slots[queue])]
        self._lock = threading.Lock()  # over the list of children, and their lines
        self._deadline: float | None = None
        self._ticked = time.monotonic()
        self._reported: tuple[Counter[str], float] = Counter(), 0.0

    def wake(self, queue: str) -> None:
        with self._lock:
            for child in self._children:
                if child.queue == queue and child.claim is None:
                    child.tell("wake")

    def stop(self) -> None:
        with self._lock:
            self._deadline = time.monotonic() + self._settings.drain_seconds
            for child in self._children:
                child.tell("stop")

    def run(self) -> None:
        while self._deadline is None or (self._children and time.monotonic() < self._deadline):
            try:
                self._turn()
            except Exception:
                log.exception("supervisor raised")
                time.sleep(_RESPAWN_SECONDS)
        for child in list(self._children):
            self._remove(child, lambda claim, _: protocol.release(self._service, claim))
        with suppress(Unavailable):
            metrics.report_worker(self._service, self._id, {})

    def _turn(self) -> None:
        self._fill_vacancies()
        tick = self._settings.sweep_seconds / 2
        wait([child.line for child in self._children], min(tick, 0.25))
        for child in list(self._children):
            if not child.listen():
                self._remove(child, partial(protocol.crash, self._service))
        with suppress(Unavailable):
            if (passed := time.monotonic() - self._ticked) >= tick:
                self._ticked += passed
                if self._settings.alive_file:
                    self._settings.alive_file.touch()
                # Time in which we were frozen, or the database was down, is held against no task.
                for child in list(self._children):
                    self._watch(child, min(passed, 2 * tick))
            self._report()

    def _fill_vacancies(self) -> None:
        with self._lock:
            for queue, due in list(self._vacancies):
                if self._deadline is None and due <= time.monotonic():
                    self._children.append(Child(self._settings, queue))
                    self._vacancies.remove((queue, due))

    def _watch(self, child: Child, seconds: float) -> None:
        settings = self._settings
        child.frozen = child.frozen + seconds if child.is_stopped() else 0.0
        if child.frozen > settings.lease_seconds:
            self._remove(
                child, lambda claim, _: protocol.crash(self._service, claim, "its process was frozen")
            )
        elif child.claim is None:
            return
        elif protocol.renew(self._service, child.claim):
            child.worked += seconds
            scoring = child.queue == "scoring"
            limit = settings.scoring_limit_seconds if scoring else settings.matching_limit_seconds
            if child.worked > limit:
                self._time_out(child, child.claim, limit)
        else:
            child.unwanted += seconds
            if child.unwanted > _UNWANTED_SECONDS:
                self._remove(child, lambda claim, _: protocol.release(self._service, claim))

    def _time_out(self, child: Child, hung: protocol.Claim, limit: float) -> None:
        with suppress(protocol.ClaimLost):
            protocol.fail(self._service, hung, "timed_out", f"The analysis did not end within {limit:g} s.")
        self._remove(child, lambda claim, _: protocol.release(self._service, claim))

    def _remove(self, child: Child, settle: Callable[[protocol.Claim, str], None]) -> None:
        """End a slot, and settle any claim that it held. If that cannot be done, the lease will run out."""
        with self._lock:
            self._children.remove(child)
        ending = child.bury()
        self._vacancies.append((child.queue, child.born + _RESPAWN_SECONDS))
        if self._deadline is None:
            log.warning("slot ended", queue=child.queue, cause=ending, job=child.claim and child.claim.job)
        if child.claim:
            with suppress(protocol.ClaimLost, Unavailable):
                settle(child.claim, ending)

    def _report(self) -> None:
        ready = Counter(child.queue for child in self._children if child.ready)
        last, at = self._reported
        if ready != last or time.monotonic() - at > self._settings.lease_seconds / 3:
            self._reported = ready, time.monotonic()
            metrics.report_worker(self._service, self._id, ready)
            if ready != last:
                log.info("slots ready", **ready)
