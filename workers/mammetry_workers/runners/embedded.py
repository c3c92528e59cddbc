"""The whole service inside one program, for ``mammetry serve``, the demo and tests."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from mammetry_workers.deliveries import subscribe
from mammetry_workers.jobs import QUEUES, protocol
from mammetry_workers.jobs.running import run
from mammetry_workers.runners.chores import doing_chores
from mammetry_workers.runners.supervisor import supervising
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings


@contextmanager
def embedded_service(settings: Settings) -> Iterator[Service]:
    """A service that sweeps and delivers, and has workers of its own unless a broker is set."""
    with Service.open(settings) as service, running(service):
        yield service


@contextmanager
def running(service: Service) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(doing_chores(service))
        if service.settings.embedded:
            stack.enter_context(supervising(service))
        yield


def drain(service: Service) -> int:
    """Run every queued task in this thread, with no guard against a crash or a hang, and count them."""
    subscribe(service)
    count = 0
    while claim := next(filter(None, (protocol.claim(service, queue) for queue in QUEUES)), None):
        run(service, claim)
        count += 1
    return count
