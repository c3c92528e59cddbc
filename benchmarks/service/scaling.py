"""Two workers against one, each held to one core: on a queue of searches, and on one large search."""

import signal
import statistics
from collections.abc import Iterator
from itertools import count
from typing import Any

import click

from benchmarks.clusters import header, row
from benchmarks.service.rig import CORES, deployment, mammogram, quick_option, seconds
from tests.support.stack import Stack

_different = count(50)
"""A value of ``top`` for each job, so that none is taken for a resend."""


def drain_queue(stack: Stack, film: bytes, options: dict[str, Any], jobs: int) -> float:
    for worker in stack.workers:
        worker.signal_all(signal.SIGSTOP)
    queued = [stack.send(film, **options, top=next(_different)) for _ in range(jobs)]
    for worker in stack.workers:
        worker.signal_all(signal.SIGCONT)
    return seconds(lambda: [stack.result(job) for job in reversed(queued)])


def one_search(stack: Stack, film: bytes, options: dict[str, Any], repeats: int) -> float:
    """From the acknowledgement to the fetched result."""
    return statistics.median(
        seconds(stack.result, stack.send(film, **options, top=next(_different))) for _ in range(repeats)
    )


def one_then_two(stack: Stack) -> Iterator[None]:
    for core in CORES[:2]:
        stack.add_worker("taskset", "--cpu-list", core)
        stack.wait_until_ready()
        yield


def report(name: str, times: list[float]) -> None:
    row(name, *(f"{time:.1f}" for time in times), f"{times[0] / times[-1]:.2f}")


@click.command(help=__doc__)
@quick_option
def main(quick: bool) -> None:
    header("Seconds", "One worker", "Two workers", "Times as fast")
    jobs, (film, options) = 2 if quick else 8, mammogram(0.07, 1 if quick else 7)
    with deployment(True, workers=0, scoring_slots=0, part_megapixels=10**6) as (stack, _):
        options["scales"] = "0,4"
        report(
            f"{jobs} queued searches", [drain_queue(stack, film, options, jobs) for _ in one_then_two(stack)]
        )
    large, options = mammogram(0.1 if quick else 0.04, 7)
    searches = {"one example": options | {"at": options["at"][:1]}, "seven examples": options}
    with deployment(True, workers=0, scoring_slots=0) as (stack, _):
        times = [
            {name: one_search(stack, large, each, 1 if quick else 3) for name, each in searches.items()}
            for _ in one_then_two(stack)
        ]
    for name in searches:
        report(f"One search of a {len(large) / 1e6:.0f} MB film, {name}", [each[name] for each in times])


if __name__ == "__main__":
    main()
