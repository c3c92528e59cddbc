"""What the service's benchmarks share."""

import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from mammetry import simulation
from tests.support.servers import Minio, Postgres, Redis, Server
from tests.support.stack import Stack

CORES = sorted(os.sched_getaffinity(0))

quick_option = click.option("--quick", is_flag=True, help="A smoke run.")


@contextmanager
def deployment(cluster: bool, workers: int = 1, **settings: object) -> Iterator[tuple[Stack, list[Server]]]:
    """A running service with default settings bar those given, and its Redis, MinIO and PostgreSQL."""
    stop_servers_on_sigterm()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = [stack.enter_context(kind(on_disk=True)) for kind in (Redis, Minio, Postgres) if cluster]
        env = {name: value for server in servers for name, value in server.fresh().items()}
        env |= {
            name if name == "PYTHONPATH" else f"MAMMETRY_{name.upper()}": str(settings[name])
            for name in settings
        }
        yield stack.enter_context(Stack(folder, env, workers if cluster else 0)), servers


def stop_servers_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def mammogram(pixel_size: float, examples: int) -> tuple[bytes, dict[str, Any]]:
    """A simulated film, and the options for a search with that many of its calcifications."""
    shot = simulation.expose(simulation.breast(), pixel_size=pixel_size, output="digitised")
    specks = shot.group("calcification", "A").details[:examples]
    return shot.dicom(), {"analysis": "match", "at": [f"{each.x:.0f},{each.y:.0f}" for each in specks]}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start
