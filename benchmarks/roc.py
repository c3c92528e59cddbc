"""The signature paper's two synthetic ROC experiments, for four measures and several background strengths.

Images are sums of a Gaussian blob, a Gaussian line and a fractal background. Each pair of images is compared
at 200 pixels of the blob or the line, pixel for pixel and with no rotation. A good measure gives smaller
distances when both images hold that structure. The paper's structures have one contrast throughout, so a
third experiment repeats the second with the first image at four times the contrast.
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score, roc_curve

from mammetry import distance, signatures

Floats = NDArray[np.float64]
Distances = tuple[Floats, Floats]
"""Those of pairs that share the structure, and of pairs that do not."""

SIZE = 192
BLOB_SIGMA, LINE_SIGMA, LINE_ANGLE = 8.0, 2.0, np.radians(30)
SPECTRAL_SLOPE = 3.0
"""The background's power falls as this power of frequency, like a mammogram's."""
PIXELS = 200
STRENGTHS = (0.1, 0.3, 1.0, 3.0, 10.0)
"""The background's standard deviation over the height of the structures."""
METHODS = ("euclidean", "unnormalised", "normalised", "bpm")

# An image is named for what it holds: b is the blob, l the line and f the fractal background. BL is
# 4 times bl. A comparison is (image, image, the structure whose pixels are compared).
# Those that share the structure come first.
EXPERIMENTS = {
    "Contained structure": (
        [("b", other, "b") for other in ("bl", "bf", "blf")]
        + [("l", other, "l") for other in ("bl", "lf", "blf")],
        [("b", other, "b") for other in ("l", "f", "lf")] + [("l", other, "l") for other in ("b", "f", "bf")],
    ),
    "Common structure": ([("bl", "bf", "b"), ("bl", "lf", "l")], [("bl", "f", "b"), ("bl", "f", "l")]),
    "Unequal contrast": ([("BL", "bf", "b"), ("BL", "lf", "l")], [("BL", "f", "b"), ("BL", "f", "l")]),
}


def parts(random: np.random.Generator, strength: float) -> dict[str, Floats]:
    y, x = np.indices((SIZE, SIZE)) - SIZE // 2
    across = x * np.sin(LINE_ANGLE) + y * np.cos(LINE_ANGLE)
    frequency = np.hypot(np.fft.fftfreq(SIZE)[:, None], np.fft.rfftfreq(SIZE))
    frequency[0, 0] = np.inf
    fractal = np.fft.irfft2(np.fft.rfft2(random.normal(size=x.shape)) * frequency ** (-SPECTRAL_SLOPE / 2))
    return {
        "b": np.exp(-(x**2 + y**2) / (2 * BLOB_SIGMA**2)),
        "l": np.exp(-(across**2) / (2 * LINE_SIGMA**2)),
        "f": strength * fractal / fractal.std(),
    }


def trial(seed: int, strength: float, pixels: int) -> dict[tuple[str, str], Distances]:
    """Each experiment on one background, by each measure, at pixels above half a structure's height."""
    random = np.random.default_rng(seed)
    part = parts(random, strength)
    chosen = {name: random.choice(np.flatnonzero(part[name] > 0.5), pixels, replace=False) for name in "bl"}
    images = {
        image: signatures(sum(part[name] for name in image)).reshape(SIZE * SIZE, 12, 12)
        for image in ("b", "l", "bl", "f", "bf", "lf", "blf")
    }
    images["BL"] = 4 * images["bl"]

    def measure(comparisons: list[tuple[str, str, str]], method: str) -> Floats:
        pairs = [
            (images[a][at], images[b][at]) for a, b, structure in comparisons for at in chosen[structure]
        ]
        return np.array([distance(*pair, method, rotations=False) for pair in pairs])

    return {
        (experiment, method): (measure(shared, method), measure(not_shared, method))
        for experiment, (shared, not_shared) in EXPERIMENTS.items()
        for method in METHODS
    }


def labelled(distances: Distances) -> tuple[NDArray[np.bool_], Floats]:
    shared, not_shared = distances
    return np.arange(len(shared) + len(not_shared)) < len(shared), -np.concatenate(distances)


def verdict(areas: dict[str, Floats]) -> str:
    """BPM against the best other measure. A gap under two standard errors, paired by background, is a tie."""
    rival = max(METHODS[:-1], key=lambda method: areas[method].mean())
    gaps = areas["bpm"] - areas[rival]
    if abs(gaps.mean()) <= 2 * gaps.std(ddof=1) / np.sqrt(len(gaps)):
        return f"ties with {rival}"
    return f"{'beats' if gaps.mean() > 0 else '**loses** to'} {rival} by {abs(gaps.mean()):.3f}"


def plot(results: dict[tuple[str, float, str], list[Distances]], strengths: tuple[float, ...]) -> Figure:
    figure = Figure(figsize=(2.6 * len(strengths) + 1, 8.4), dpi=100, layout="constrained")
    grid = figure.subplots(len(EXPERIMENTS), len(strengths), sharex=True, sharey=True, squeeze=False)
    for row, experiment in zip(grid, EXPERIMENTS, strict=True):
        row[0].set_ylabel(f"{experiment}\nTrue positive fraction")
        for axes, strength in zip(row, strengths, strict=True):
            axes.plot((0, 1), (0, 1), ":", color="0.7")
            for method, style in zip(METHODS, (":", "-.", "--", "-"), strict=True):
                pooled = tuple(map(np.concatenate, zip(*results[experiment, strength, method], strict=True)))
                axes.plot(*roc_curve(*labelled(pooled))[:2], style, label=method)
            axes.set_aspect("equal")
    for top, bottom, strength in zip(grid[0], grid[-1], strengths, strict=True):
        top.set_title(f"Background {strength:g}")
        bottom.set_xlabel("False positive fraction")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure


@click.command(help=__doc__)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="roc", help="For roc.png.")
@click.option("--backgrounds", type=click.IntRange(2), default=5, help="Random backgrounds of each strength.")
@click.option(
    "--data", hidden=True, expose_value=False, help="Every benchmark takes it; these images are drawn."
)
@click.option("--quick", is_flag=True, help="A smoke run.")
def main(out: Path, backgrounds: int, quick: bool) -> None:
    strengths, seeds, pixels = (STRENGTHS[1:2], 2, 20) if quick else (STRENGTHS, backgrounds, PIXELS)
    results = defaultdict(list)
    for strength in strengths:
        for seed in range(seeds):
            for (experiment, method), distances in trial(seed, strength, pixels).items():
                results[experiment, strength, method].append(distances)

    print(f"Area under the ROC curve: mean and standard deviation over {seeds} backgrounds.\n")
    print(f"| Experiment | Background | {' | '.join(METHODS)} | BPM |\n|---|--:|--:|--:|--:|--:|---|")
    for experiment in EXPERIMENTS:
        for strength in strengths:
            areas = {
                method: np.array(
                    [roc_auc_score(*labelled(each)) for each in results[experiment, strength, method]]
                )
                for method in METHODS
            }
            cells = " | ".join(f"{area.mean():.3f} ± {area.std(ddof=1):.3f}" for area in areas.values())
            print(f"| {experiment} | {strength:g} | {cells} | {verdict(areas)} |")
    out.mkdir(parents=True, exist_ok=True)
    plot(results, strengths).savefig(out / "roc.png")
    print(f"\nThe curves are in {out / 'roc.png'}.")


if __name__ == "__main__":
    main()
