"""Time and memory to read and score one 7-megapixel uncompressed film, in its own process on one core."""

import signal
import statistics
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import FrameType

import cv2
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from benchmarks.tormam.site import Report, table
from mammetry import simulation
from mammetry.calibration.simulated import enrolled
from mammetry.phantoms.phantom import Phantom
from mammetry.scoring import score

UNIT = {"pixel_size": 0.07, "field": (136, 252)}
RUNS = 7
SECONDS, MEGABYTES = 0.6, 500
STAGES = {
    "mammetry.films": "Reading the file",
    "mammetry.registration": "Registration",
    "mammetry.visibility.plate": "Flattening",
    "mammetry.visibility": "Noise, dust and visibility",
    "mammetry.phantoms.tormam.textures": "Texture",
    "mammetry.phantoms.tormam.likeness": "Signatures and BPM",
    "mammetry.grading": "Grading",
}
"""Time goes to the outermost call into one of these modules."""


def examine(seed: int) -> Report:
    layout = simulation.tormam(seed)
    shot = simulation.expose(layout, angle=1.5, **UNIT)
    phantom, _ = enrolled(layout, np.random.default_rng(seed), **UNIT)
    with tempfile.TemporaryDirectory() as name, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (Path(name) / "film.dcm").write_bytes(shot.dicom())
        phantom.save(Path(name) / "phantom")
        first, seconds, megabytes, stages = pool.submit(_measure, Path(name)).result()

    rows = [(stage, f"{stages[stage] * 1000:.0f} ms") for stage in (*STAGES.values(), "The rest")]
    rows += [
        (f"**Read and score, median of {RUNS}**", f"**{seconds * 1000:.0f} ms**"),
        ("The first film of a process", f"{first * 1000:.0f} ms"),
        ("Peak memory of the process", f"{megabytes:.0f} MB"),
    ]
    faults = [f"scoring takes {seconds:.2f} s"] * (seconds > SECONDS)
    faults += [f"scoring takes {megabytes:.0f} MB"] * (megabytes > MEGABYTES)
    return Report(table((f"{shot.film.pixels.size / 1e6:.1f} megapixels", "One core"), rows), faults)


def _measure(folder: Path) -> tuple[float, float, float, Counter[str]]:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[-1:])
    phantom = Phantom.load(folder / "phantom")
    times = []
    for _ in range(RUNS + 1):
        start = time.process_time()
        score(folder / "film.dcm", phantom)
        times.append(time.process_time() - start)

    stages, last = Counter[str](), time.thread_time()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        modules = [each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame)][::-1]
        known = (stage for module in modules for prefix, stage in STAGES.items() if module.startswith(prefix))
        stages[next(known, "The rest")] += (time.thread_time() - last) / RUNS
        last = time.thread_time()

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    for _ in range(RUNS):
        score(folder / "film.dcm", phantom)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return times[0], statistics.median(times[1:]), _peak_megabytes(), stages


def _peak_megabytes() -> float:
    """Linux's figure for this program alone: getrusage would count the process that started it."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next(
        (int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM")), float("nan")
    )
