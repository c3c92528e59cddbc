"""How long a TOR(MAM) film takes to read and score on one core, stage by stage, and in how much memory.

    python -m benchmarks.scoring_speed [--data DIR] [--quick]

DIR holds reference-*.dcm, regions.csv and other films of the same phantom, which are timed as well.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
from threadpoolctl import threadpool_limits

from mammetry import FilmRejected, Phantom, enrol, score, scoring
from mammetry import simulation as sim
from mammetry.phantoms import enrolled
from mammetry.phantoms.tormam import reading, rule
from mammetry.reports.score import score_files

STAGES = {
    "Read the file": [(scoring, "read_film")],
    "Search for the pose": [(enrolled, "locate")],
    "Flatten the plate": [(reading, "plate_under")],
    "Noise spectrum": [(reading, "_observer")],
    "Match each group, adjust the pose": [(reading, "match_group"), (reading, "align")],
    "Dust and dead lines": [(reading, "dead_lines"), (reading, "speck_contrast"), (reading, "_wipe_dust")],
    "Visibility": [(reading, "_read_group")],
    "Identity, and particles not enrolled": [
        (reading, "round_spots"),
        (rule, "check_identity"),
        (rule, "latecomers"),
    ],
    "GLCM texture": [(rule, "particle_texture")],
    "Signatures and BPM": [(rule, "detail_signatures"), (rule, "tissue_signatures"), (rule, "mean_distance")],
    "Signal, noise, contrast, sharpness": [(rule, "physical_figures")],
    "Grades": [(rule, "_graded")],
}
# A child inherits its parent's ru_maxrss, so the command reports its own high-water mark.
COMMAND = (
    "import atexit, pathlib, sys; from mammetry_api.cli import main; "
    "atexit.register(lambda: print(pathlib.Path('/proc/self/status').read_text(), file=sys.stderr)); main()"
)


@contextmanager
def timed_stages() -> Iterator[dict[str, float]]:
    spent: dict[str, float] = defaultdict(float)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            start = time.process_time()
            try:
                return function(*arguments, **keywords)
            finally:
                spent[stage] += time.process_time() - start

        return call

    with ExitStack() as stack:
        for stage, places in STAGES.items():
            for module, name in places:
                stack.enter_context(patch.object(module, name, timed(stage, getattr(module, name))))
        yield spent


def seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        with suppress(FilmRejected):
            work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def table(header: list[str], rows: list[list[object]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def stages(film: Path, phantom: Phantom, repeats: int) -> None:
    result = score(film, phantom)
    runs = []
    for _ in range(repeats):
        with timed_stages() as spent:
            whole = seconds(lambda: score(film, phantom), 1)
        runs.append(
            {
                **{stage: spent[stage] for stage in STAGES},
                "Other": whole - sum(spent.values()),
                "**All**": whole,
            }
        )
    rows: list[list[object]] = [
        [name, f"{1000 * statistics.median(run[name] for run in runs):.0f}"] for name in runs[0]
    ]
    rows.append(
        [
            "Overlay and tables, with `--out`",
            f"{1000 * seconds(lambda: score_files(film, result), repeats):.0f}",
        ]
    )
    table([f"Stage, for {result.width * result.height / 1e6:.1f} megapixels", "CPU ms"], rows)


def whole_command(arguments: list[object], cores: set[int]) -> tuple[str, str, str]:
    """Seconds on the clock and of CPU, and the main process's peak memory in MB."""
    start, before = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    return (
        f"{time.perf_counter() - start:.1f}",
        f"{sum(os.times()[2:4]) - before:.1f}",
        f"{int(done.stderr.split('VmHWM:')[1].split()[0]) / 1024:.0f}",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, metavar="DIR")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    repeats = 1 if options.quick else 7
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, one := {max(cores)})
    cv2.setNumThreads(1)
    threadpool_limits(1)

    with tempfile.TemporaryDirectory() as scratch:
        folder, layout = Path(scratch), sim.tormam(500)

        def saved(name: str, of: Any = layout, **exposure: Any) -> Path:
            (path := folder / f"{name}.dcm").write_bytes(sim.expose(of, **exposure).dicom())
            return path

        references = [saved(f"reference-{n}", seed=n, angle=n) for n in range(1 if options.quick else 3)]
        phantom = enrol(references, sim.expose(layout).regions_csv())
        phantom.save(folder / "phantom")
        film = saved("film", seed=9, pixel_size=0.07, field=(140, 250), angle=1)
        stages(film, phantom, repeats)

        films = {"100 um": references[0]}
        if not options.quick:
            films |= {
                "70 um, turned 45 degrees": saved("turned", pixel_size=0.07, angle=45, field=(240, 300)),
                "50 um, 24 x 30 cm": saved("fine", pixel_size=0.05, field=(240, 300)),
                "Magnified 1.8 times": saved("magnified", magnification=1.8, field=(240, 300)),
                "Another layout, rejected": saved("other", sim.tormam(501)),
            }
        rows: list[list[object]] = []
        for name, path in films.items():
            taken = seconds(lambda path=path: score(path, phantom), min(repeats, 3))
            rows.append([name, f"{path.stat().st_size / 2e6:.1f}", f"{1000 * taken:.0f}"])
        table(["Film", "Megapixels", "CPU ms"], rows)

        scoring_one = ["score", "--phantom", folder / "phantom", "--json", film]
        commands = {"`score`, that film": (scoring_one, one)}
        if not options.quick:
            commands |= {
                "`score --out`": ([*scoring_one, "--out", folder / "out"], one),
                "`score`, 24 such films": ([*scoring_one, *[film] * 23], one),
                f"`score`, 24 such films on {len(cores)} cores": ([*scoring_one, *[film] * 23], cores),
                "`enrol`, 3 films, no CSV": (["enrol", *references, "--out", folder / "again"], one),
            }
        table(
            ["Whole command", "Clock s", "CPU s", "Peak MB"],
            [[name, *whole_command(*how)] for name, how in commands.items()],
        )

    if options.data:
        theirs = enrol(sorted(options.data.glob("reference-*.dcm")), options.data / "regions.csv")
        rows = []
        for path in sorted(options.data.glob("*.dcm")):
            with timed_stages() as spent:
                taken = seconds(lambda path=path: score(path, theirs), 1)
            rows.append([path.stem, f"{1000 * spent['Read the file']:.0f}", f"{1000 * taken:.0f}"])
        table(["Film", "Reading, CPU ms", "All, CPU ms"], rows)


if __name__ == "__main__":
    main()
