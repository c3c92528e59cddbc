"""Mammetry beside pylinac's ACRDigitalMammography: answers and times on the same files, on one core.

pylinac is installed in an environment of its own, because it needs an older pydicom. Each film is rewritten
uncompressed and with the PixelSpacing of the insert's plane, without which pylinac cannot find the insert.
Both run with default settings.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import Any

import click
import platformdirs
import pydicom

from benchmarks.acr.folder import NAMES, is_right, written
from benchmarks.tormam.site import table
from mammetry import simulation

PYLINAC = "pylinac==3.49.0"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")

OURS = """
import mammetry
def totals(path):
    return list(mammetry.score(path, "acr-dm").totals.values())
"""
THEIRS = """
from pylinac.planar_imaging import ACRDigitalMammography
def totals(path):
    phantom = ACRDigitalMammography(path)
    phantom.analyze()
    result = phantom.results_data()
    return [result.fiber_score, result.speck_group_score, result.mass_score]
"""
ONCE = "import sys; print(totals(sys.argv[1]))"
TIMED = """
import json, sys, time
repeats, *paths = sys.argv[1:]
totals(paths[0])  # imports and first calls are timed by the whole command
for path in paths:
    times = []
    for _ in range(int(repeats)):
        start = time.perf_counter()
        try:
            found = totals(path)
        except Exception:
            found = None
        times.append(time.perf_counter() - start)
    print(json.dumps({"totals": found, "seconds": min(times)}))
"""


def install(folder: Path) -> Path:
    """The Python of an environment that holds pylinac."""
    python = folder / "bin" / "python"
    if not list(folder.glob(f"lib/*/site-packages/{PYLINAC.replace('==', '-')}.dist-info")):
        click.echo(f"Installing {PYLINAC} in {folder}", err=True)
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PYLINAC], check=True, stdout=sys.stderr)
    return python


def simulated(name: str) -> pydicom.Dataset:
    whole = simulation.acr_dm()
    layout = {"empty": whole.without(), "largest-missing": whole.without(group="A")}.get(name, whole)
    angle = 182 if name == "turned" else 0
    return simulation.expose(layout, seed=NAMES.index(name), angle=angle, field=(190, 230)).dataset()


def write_films(data: Path | None, magnification: float, folder: Path) -> list[Path]:
    for name in NAMES:
        dataset = pydicom.dcmread(data / f"{name}.dcm") if data else simulated(name)
        if dataset.file_meta.TransferSyntaxUID.is_compressed:
            dataset.decompress()
        dataset.PixelSpacing = [round(side / magnification, 6) for side in dataset.ImagerPixelSpacing]
        dataset.save_as(folder / f"{name}.dcm", enforce_file_format=True)
    return [folder / f"{name}.dcm" for name in NAMES]


def run(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), env=os.environ | ONE_THREAD, capture_output=True, text=True
    )
    if done.returncode:
        raise click.ClickException(done.stderr[-2000:])
    return time.perf_counter() - start, done.stdout


def timed(python: object, program: str, repeats: int, films: list[Path]) -> dict[str, Any]:
    lines = run(python, "-c", program + TIMED, repeats, *films)[1].splitlines()
    return dict(zip(NAMES, map(json.loads, lines), strict=True))


def answer(name: str, results: dict[str, Any]) -> str:
    found = {film: result["totals"] or [0, 0, 0] for film, result in results.items()}
    verdict = "right" if is_right(name, found) else "wrong"
    return f"{written(found[name]) if results[name]['totals'] else 'refused'}, {verdict}"


@click.command(help=__doc__)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=f"A folder of films named {', '.join(NAMES)}, each .dcm. By default they are simulated.",
)
@click.option("--magnification", default=1.05, show_default=True, help="Of the insert on the films.")
@click.option(
    "--environment",
    type=click.Path(file_okay=False, path_type=Path),
    default=platformdirs.user_cache_path("mammetry") / "pylinac",
    help="Where pylinac is installed, once.",
)
@click.option("--quick", is_flag=True, help="Time everything once.")
def main(data: Path | None, magnification: float, environment: Path, quick: bool) -> None:
    python, repeats = install(environment), 1 if quick else 3
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        films = write_films(data, magnification, Path(scratch))
        ours, theirs = timed(sys.executable, OURS, repeats, films), timed(python, THEIRS, repeats, films)
        commands = (
            (sys.executable, "-m", "mammetry_api", "score", films[0], "--phantom", "acr-dm", "--json"),
            (python, "-c", THEIRS + ONCE, films[0]),
        )
        whole = [min(run(*command)[0] for _ in range(repeats)) for command in commands]

    def times(mine: float, other: float) -> tuple[str, ...]:
        return f"{mine:.3f}", f"{other:.2f}", f"{other / mine:.1f}"

    rows = [
        (
            name,
            answer(name, ours),
            answer(name, theirs),
            *times(ours[name]["seconds"], theirs[name]["seconds"]),
        )
        for name in NAMES
    ]
    rows.append(("upright, whole command", "", "", *times(*whole)))
    click.echo(table(("Film", "Mammetry", "pylinac", "Mammetry, s", "pylinac, s", "Times as fast"), rows))


if __name__ == "__main__":
    main()
