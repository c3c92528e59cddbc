"""The transport measures against POT, on one core, over 12 rotations, with every distance checked.

``--data`` is a folder that holds mdb245.pgm of the mini-MIAS database. Without it the tissue is simulated.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import ot
from numpy.typing import NDArray

from mammetry import read_film, simulation
from mammetry.sieve import signatures
from mammetry.transport import Embedding, distance

Floats = NDArray[np.float64]

SCALES = ORIENTATIONS = 12
SIDE = 200
FRACTION = 0.25


class Peer:
    """POT used well: non-zero bins only, costs looked up, and its optional checks and duals turned off."""

    def __init__(self, a: Floats) -> None:
        scale, turn = np.divmod(np.arange(a.size), ORIENTATIONS)
        own = np.flatnonzero(a)
        turns = [
            np.abs((turn[own, None] + rotation) % ORIENTATIONS - turn) for rotation in range(ORIENTATIONS)
        ]
        self.costs = [np.hypot(scale[own, None] - scale, np.minimum(t, ORIENTATIONS - t)) for t in turns]
        self.supply = a.ravel()[own]
        self.emd = partial(ot.emd, center_dual=False, check_marginals=False)

    def bpm(self, b: Floats) -> float:
        """Dinkelbach's iteration. The best distance is carried on, so most rotations take one solve."""
        bins = np.flatnonzero(b)
        supplied, demanded = self.supply.sum(), b.sum()
        supply, demand = np.append(self.supply, demanded), np.append(b[bins], supplied)
        padded = np.zeros((len(supply), len(demand)))
        best = 1.0
        for costs in self.costs:
            padded[:-1, :-1] = costs = costs[:, bins]
            while True:
                padded[:-1, -1] = 2 - best
                flow = self.emd(supply, demand, padded)[:-1, :-1]
                matched = flow.sum()
                units = supplied + demanded - matched
                mean = (np.vdot(flow, costs) + units - matched) / units
                if mean >= best - 1e-12:
                    break
                best = mean
        return best

    def normalised(self, b: Floats) -> float:
        bins = np.flatnonzero(b)
        return self._least(self.supply / self.supply.sum(), b[bins] / b.sum(), bins)

    def unnormalised(self, b: Floats) -> float:
        totals = self.supply.sum(), b.sum()
        return self._least_moving(min(totals), b) / max(totals)

    def partial(self, b: Floats) -> float:
        matched = FRACTION * self.supply.sum()
        units = self.supply.sum() + b.sum() - matched
        return (self._least_moving(matched, b) + units - matched) / units

    def _least_moving(self, mass: float, b: Floats) -> float:
        bins = np.flatnonzero(b)
        supply, demand = np.append(self.supply, b.sum() - mass), np.append(b[bins], self.supply.sum() - mass)
        return self._least(supply, demand, bins)

    def _least(self, supply: Floats, demand: Floats, bins: NDArray[np.intp]) -> float:
        """Any supply and demand past those of the bins belong to free dummies."""
        padded = np.zeros((len(supply), len(demand)))
        padded[-1, -1] = 100
        least = math.inf
        for costs in self.costs:
            padded[: len(costs), : len(bins)] = costs[:, bins]
            least = min(least, np.vdot(self.emd(supply, demand, padded), padded))
        return least


def tissue(data: Path | None) -> tuple[NDArray[np.uint16], dict[str, NDArray[np.uint16]]]:
    """The signatures of a square of tissue, and of a blob, a line and plain background."""
    if data:
        film = read_film(next(data.rglob("mdb245.pgm")), pixel_size=0.2)
        corner, points = (490, 760), {"blob": (570, 872), "line": (640, 894), "background": (520, 800)}
    else:
        shot = simulation.expose(simulation.breast(), output="digitised", pixel_size=0.2)
        film = shot.film
        blob, line = (
            next(g for g in shot.groups if g.kind == kind).details[0] for kind in ("calcification", "line")
        )
        x, y = round(blob.x), round(blob.y)
        corner = max(x - SIDE // 2, 0), max(y - SIDE // 2, 0)
        points = {"blob": (x, y), "line": (round(line.x), round(line.y)), "background": (x + 40, y + 40)}
    queries = {name: signatures(film, region=(*at, 1, 1))[0, 0] for name, at in points.items()}
    return signatures(film, region=(*corner, SIDE, SIDE)).reshape(-1, SCALES, ORIENTATIONS), queries


def timed(job: Callable[[], Floats], repeats: int) -> tuple[float, Floats]:
    """The least processor time for each pixel, summed over threads, in microseconds; and the distances."""
    least = math.inf
    for _ in range(repeats):
        start = time.process_time()
        distances = job()
        least = min(least, time.process_time() - start)
    return least / len(distances) * 1e6, distances


def compare(method: str, a: NDArray[np.generic], b: NDArray[np.generic], sample: int, repeats: int) -> str:
    """A row of the table. The peer is timed on ``sample`` evenly spread pixels of ``b``."""
    fraction = FRACTION if method == "partial" else None
    b = b[b.sum(axis=(1, 2)) > (fraction or 0) * a.sum()]  # those that POT can take
    if method != "bpm":  # the slower measures share the peer's sample
        b = b[np.linspace(0, len(b) - 1, sample).astype(int)]
    chosen = np.linspace(0, len(b) - 1, sample).astype(int)
    measure, pixels = getattr(Peer(a.astype(float)), method), b[chosen].reshape(sample, -1).astype(float)
    distance(a, b[:1], method, fraction=fraction)  # compiles, or loads numba's cache
    ours, distances = timed(lambda: distance(a, b, method, fraction=fraction), repeats)
    theirs, expected = timed(lambda: np.array([measure(pixel) for pixel in pixels]), repeats)
    error = np.abs(distances[chosen] - expected).max()
    if not error < 1e-9:
        raise click.ClickException(f"{method} differs from POT by {error}.")
    ratio = f"{theirs / ours:.1f}" if theirs < 100 * ours else f"{theirs / ours:,.0f}"
    return f"{np.count_nonzero(a)} | {ours:,.2f} | {theirs:,.0f} | {ratio} | {error:.0e}"


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--quick", is_flag=True, help="A smoke run on a few pixels.")
def main(data: Path | None, quick: bool) -> None:
    pixels, queries = tissue(data)
    sample, repeats = (5, 1) if quick else (200, 3)
    print(f"{'mdb245' if data else 'Simulated tissue'}, {SIDE} x {SIDE} pixels, ", end="")
    print(f"{np.count_nonzero(pixels) / len(pixels):.0f} non-zero bins a pixel.\n")
    print("| Measure | Query | Its bins | Ours, µs a pixel | POT, µs a pixel | Ratio | Largest difference |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for label, method, unit in (
        ("bpm", "bpm", 1),
        ("bpm, fractional masses", "bpm", 0.37),
        ("normalised", "normalised", 1),
        ("unnormalised", "unnormalised", 1),
        (f"partial, {FRACTION}", "partial", 1),
    ):
        for name, a in queries.items():
            row = compare(method, a * unit, pixels * unit, sample, repeats)
            print(f"| {label} | {name} | {row} |", flush=True)
    noise = np.random.default_rng(0).random((513, SCALES, ORIENTATIONS))
    for method, count in (("bpm", 512), ("normalised", 16), ("unnormalised", 16)):
        row = compare(method, noise[0], noise[1 : count + 1], 2 if quick else 16, repeats)
        print(f"| {method} | uniform noise in every bin | {row} |", flush=True)

    error = Embedding(sample=100 if quick else 1500).fit(pixels).error_
    print("\n| Embedding | Stress as scaled | Stress held out | Correlation held out |\n|---|--:|--:|--:|")
    print(
        f"| bpm, 16 dimensions | {error.scaling_stress:.3f} | {error.stress:.3f} | {error.correlation:.2f} |"
    )


if __name__ == "__main__":
    main()
