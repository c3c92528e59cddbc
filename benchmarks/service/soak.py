"""A stream of films through random faults, then the time to recover from a kill under default settings."""

import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from benchmarks.clusters import header, row
from benchmarks.service.rig import deployment, quick_option, seconds, stop_servers_on_sigterm
from tests.support.chaos import Chaos, cluster
from tests.support.stack import SABOTAGE, Gate

POISON_EVERY = 250


def inflict(chaos: Chaos, over: threading.Event) -> Counter[str]:
    """Every kind of fault in a random order, over and over, each for up to a lease and a half."""
    faults: Counter[str] = Counter()
    while not over.is_set():
        for fault in chaos.random.sample(chaos.FAULTS, len(chaos.FAULTS)):
            if over.wait(chaos.random.uniform(0.5, 3)):
                break
            getattr(chaos, fault)(chaos.random.uniform(0, 1.5 * chaos.stack.settings.lease_seconds))
            faults[fault.replace("_", " ")] += 1
    return faults


def soak(count: int, seed: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        cluster(Path(folder)) as chaos,
        ThreadPoolExecutor(1) as beside,
    ):
        chaos.random.seed(seed)
        over, start = threading.Event(), time.monotonic()
        faults = beside.submit(inflict, chaos, over)
        try:
            for film in range(1, count + 1):
                last = chaos.send(film, "sleep 0.05" if film % POISON_EVERY else "crash")
                time.sleep(0.04)
            while not chaos.has_finished(last):
                time.sleep(0.5)
        finally:
            over.set()
        inflicted = faults.result()
        chaos.stack.wait_until_ready()
        endings = chaos.audit()
    header(f"Soak of {time.monotonic() - start:.0f} s", "Count")
    row("Films acknowledged", len(chaos.sent))
    row("Of which poison", count // POISON_EVERY)
    for (state, code), number in endings.most_common():
        row(f"Ended once, {state}" + (f": {code}" if code else ", with the library's result"), number)
    for refusal, number in chaos.refusals.items():
        row(f"Sends repeated after {refusal}", number)
    for fault, number in sorted(inflicted.items()):
        row(f"Fault: {fault}", number)


def recovery() -> None:
    header("Killed with SIGKILL, default settings", "Seconds until its job runs again")
    with deployment(True, workers=2, **SABOTAGE) as (stack, _):
        stack.send((gate := Gate(stack.folder)).film)
        gate.arrival().kill()
        row("A slot", f"{seconds(gate.arrival, 2):.1f}")
        stack.worker_of(gate.arrival(2)).kill()
        row("A whole worker", f"{seconds(gate.arrival, 3):.1f}")


@click.command(help=__doc__)
@click.option("--jobs", default=1000, help="How many films to send.")
@click.option("--seed", default=0, help="Of the faults.")
@quick_option
def main(jobs: int, seed: int, quick: bool) -> None:
    stop_servers_on_sigterm()
    soak(30 if quick else jobs, seed)
    if not quick:
        recovery()


if __name__ == "__main__":
    main()
