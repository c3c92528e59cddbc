"""The time and memory that some processes, and all their children, spend on a piece of work."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import psutil

MAMMETRY = sys.executable, "-m", "mammetry_api"

_SAMPLE_SECONDS = 0.02
_SAMPLES_A_CENSUS = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    peak_bytes: int


def measure(work: Callable[[], object], pid: int | None = None) -> Cost:
    """What ``work`` costs the process ``pid``, or by default the processes that it starts."""
    root = psutil.Process(pid)
    bystanders = set() if pid else {root, *root.children(recursive=True)}
    done, peak = threading.Event(), 0

    def family() -> set[psutil.Process]:
        return {root, *root.children(recursive=True)} - bystanders

    def processor() -> float:
        """A child that has ended is counted by its parent."""
        ended = 0 if pid else sum(os.times()[2:4])
        return ended + _total(family(), lambda each: sum(each.cpu_times()[:4]))

    def sample() -> None:
        nonlocal peak
        members = []
        for turn in count():
            if not members or turn % _SAMPLES_A_CENSUS == 0:
                members = [each for each in family() if _runs_its_own_program(each)]
            peak = max(peak, _total(members, lambda each: each.memory_info().rss))
            if done.wait(_SAMPLE_SECONDS):
                return

    sampler = threading.Thread(target=sample)
    used = processor()
    sampler.start()
    start = time.perf_counter()
    try:
        work()
        seconds = time.perf_counter() - start
    finally:
        done.set()
        sampler.join()
    return Cost(seconds, processor() - used, int(peak))


def run(*words: object, status: int = 0, **env: str) -> str:
    """Run a program to its end, and return all that it printed."""
    with subprocess.Popen(
        list(map(str, words)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | env,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate()[0]
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == status, f"exit status {process.returncode}: {output[-300:]}"
    return output


def _runs_its_own_program(process: psutil.Process) -> bool:
    """Between fork and exec, a child shows all of our memory."""
    try:
        return process.cmdline() != sys.orig_argv
    except psutil.NoSuchProcess:
        return False


def _total(processes: Iterable[psutil.Process], figure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += figure(process)
    return total
