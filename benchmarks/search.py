"""The speed of signatures against SciPy, and the time and memory of searching whole films.

``--data`` is a folder that holds mdb245.pgm of the mini-MIAS database, and ``--films`` is one that holds
full-size DICOM mammograms, which are taken as having 0.05 mm pixels. What is not given is simulated.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from benchmarks.clusters import header, row
from mammetry import Film, read_film, signatures, simulation
from mammetry.cores import usable_cores
from mammetry.search.breast import Tissue
from mammetry.sieve import BANDS, ORIENTATIONS

FINE = 0.05
Image = NDArray[Any]


def scipy_signatures(image: Image, every_scale: bool) -> Image:
    """SciPy at its best: whole sheared images, wrapped round and not padded, and planes for output.

    Filtering only at the bands' edges is not the recursive sieve, but it is the quickest thing like it.
    """
    planes = np.zeros((ORIENTATIONS, len(BANDS), *image.shape), image.dtype)
    for orientation, plane in enumerate(planes):
        angle = math.pi * orientation / ORIENTATIONS
        steep = math.sin(angle) > abs(math.cos(angle))
        source, out = (image.T, plane.transpose(0, 2, 1)) if steep else (image, plane)
        slope = -1 / math.tan(angle) if steep else -math.tan(angle)
        x = np.arange(source.shape[1])
        y = (np.arange(len(source))[:, None] + np.rint(slope * x).astype(int)) % len(source)
        lines, done = source[y, x], 0
        for band, length in enumerate(BANDS):
            edge, mass = round(length / 0.2 / math.hypot(1, slope)), np.zeros_like(lines)
            for scale in range(done + 1 if every_scale else max(edge, done + 1), edge + 1):
                size, back = scale + 1, -(scale % 2)
                opened = maximum_filter1d(minimum_filter1d(lines, size), size, origin=back)
                mass += lines - opened
                lines = minimum_filter1d(maximum_filter1d(opened, size), size, origin=back)
            out[band][y, x], done = mass, edge
    return planes


def processor_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def time_signatures(data: Path | None, quick: bool) -> None:
    film = data / "mdb245.pgm" if data else simulation.expose(simulation.breast(), pixel_size=0.2).film
    whole = read_film(film).pixels
    tissue = whole[600:900, 420:700] if data else whole[270:570, 20:300]
    header("Signatures, µs a pixel on one core", "Mammetry", "SciPy, at band edges", "SciPy, every scale")
    for name, image in (
        [("Tissue", tissue[:60, :60])] if quick else [("Tissue", tissue), ("Whole film", whole)]
    ):
        ours = processor_time(lambda image=image: signatures(image), 5)
        theirs = [
            processor_time(lambda i=image, e=every: scipy_signatures(i, e), 1) for every in (False, True)
        ]
        cells = (f"{seconds / image.size * 1e6:.1f} ({seconds / ours:.0f} times)" for seconds in theirs)
        row(f"{name}, {image.shape[1]} x {image.shape[0]}", f"{ours / image.size * 1e6:.2f}", *cells)


def specks(pixels: Image, count: int) -> list[str]:
    """Options for some examples: the strongest speck in each of ``count`` strips of the breast."""
    heights = cv2.morphologyEx(cv2.blur(pixels, (5, 5)), cv2.MORPH_TOPHAT, np.ones((21, 21), np.uint8))
    inside = np.flatnonzero(Tissue(Film(pixels, FINE)).breast())
    best = (strip[heights.ravel()[strip].argmax()] for strip in np.array_split(inside, count))
    return [f"--at={place % pixels.shape[1]},{place // pixels.shape[1]}" for place in best]


def time_command(film: Path, options: Iterable[str], out: Path) -> tuple[object, ...]:
    """Table cells for one run of the command, from starting Python to the last file written."""
    words = ["match", str(film), f"--pixel-size={FINE}", "--json", f"--out={out}", *options]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "mammetry_api", *words], stdout=subprocess.PIPE) as process:
        result = json.loads(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    seconds, size = time.perf_counter() - start, result["width"] * result["height"] / 1e6
    return (
        f"{size:.1f}",
        f"{result['searched_pixels'] / 1e6:.1f}",
        f"{result['scales'][1]:g}",
        f"{seconds:.1f}",
        f"{usage.ru_utime + usage.ru_stime:.1f}",
        f"{usage.ru_maxrss * 1024 / 1e9:.2f}",
    )


def time_films(films: Path | None, quick: bool, folder: Path, launcher: ProcessPoolExecutor) -> None:
    def run(name: str, film: Path, *options: str) -> None:
        row(name, *launcher.submit(time_command, film, options, folder / "out").result())

    paths = sorted(films.rglob("*.dcm")) if films else [folder / "simulated.dcm"]
    if not films:
        paths[0].write_bytes(
            simulation.expose(simulation.breast(), pixel_size=FINE, output="digitised").dicom()
        )
    pixels = read_film(paths[0]).pixels
    one = specks(pixels, 1)
    launcher.submit(time_command, paths[0], one, folder / "out").result()  # numba compiles once, and keeps it

    header(
        f"On {usable_cores()} cores",
        "Megapixels",
        "Searched",
        "To size, mm",
        "Seconds",
        "Processor seconds",
        "GB",
    )
    for path in paths[: 1 if quick else None]:
        run(path.stem, path, *specks(read_film(path).pixels, 1))
    if quick:
        return
    run(f"{paths[0].stem}, seven examples", paths[0], *specks(pixels, 7))
    run(f"{paths[0].stem}, all bands", paths[0], *one, "--scales=0,16")
    run(f"{paths[0].stem}, all bands, air too", paths[0], *one, "--scales=0,16", "--whole-film")
    for rows, columns in ((1, 1), (1, 2), (2, 2), (2, 4)):
        tifffile.imwrite(folder / "tiled.tif", np.tile(pixels, (rows, columns)))
        run(f"{rows} x {columns} copies, as a TIFF", folder / "tiled.tif", *one)


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--films", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--quick", is_flag=True, help="A smoke run.")
def main(data: Path | None, films: Path | None, quick: bool) -> None:
    # A child's peak memory starts from its parent's, so commands are started by a process that stays small.
    with ProcessPoolExecutor(1) as launcher, tempfile.TemporaryDirectory() as folder:
        launcher.submit(int).result()
        time_signatures(data, quick)
        time_films(films, quick, Path(folder), launcher)


if __name__ == "__main__":
    main()
