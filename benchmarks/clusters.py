"""Whether a default search finds the radiologists' clusters of calcifications in the mini-MIAS database.

``--data`` is a folder of its PGM films, mdb245 among them, with a truth.csv of film, class, x, y and radius,
measured from the top left. Without it the films are simulated.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np

from mammetry import Film, match, read_film, simulation
from mammetry.search import Cluster, Search
from mammetry.search.clusters import RADIUS, SPOTS_PER_CM2, Gathering, find_clusters, gather
from mammetry.search.ranking import best_places
from mammetry.tables import read_table

PIXEL_SIZE = 0.2
EXAMPLES = [(570, 872), (576, 882), (612, 787), (645, 922), (634, 914), (577, 853), (589, 845)]
"""Calcifications of mdb245, model-labelled: the database gives no places for that film."""

TOP, SLACK = 5, 5
THRESHOLDS = (3.0, 3.5, 4.0)
METHODS = ("Mammetry", "Top-hat", "Top-hat with our grouping")

Clusters = Sequence[Cluster | Gathering]
Points = list[tuple[int, int]]


@dataclass
class Case:
    name: str
    film: Film
    truths: list[tuple[float, float, float]]
    """(x, y, radius). A normal film has none."""

    def rank(self, clusters: Clusters) -> float:
        """The rank of the first cluster that is centred on a true one."""
        for rank, cluster in enumerate(clusters, 1):
            if any(
                math.dist((cluster.x, cluster.y), (x, y)) <= radius + SLACK for x, y, radius in self.truths
            ):
                return rank
        return math.inf

    def mirrored(self) -> "Case":
        last = self.film.pixels.shape[1] - 1
        film = Film(self.film.pixels[:, ::-1].copy(), PIXEL_SIZE)
        return Case(self.name, film, [(last - x, y, radius) for x, y, radius in self.truths])


def mias(data: Path) -> tuple[Film, Points, list[Case]]:
    cases: dict[str, Case] = {}
    for row in read_table(data / "truth.csv", ["film", "class", "x", "y", "radius"]):
        if row["class"] == "NORM" or (row["class"] == "CALC" and row["x"]):
            film = read_film(data / row["film"], pixel_size=PIXEL_SIZE)
            case = cases.setdefault(row["film"], Case(Path(row["film"]).stem, film, []))
            if row["x"]:
                case.truths.append((row.number("x"), row.number("y"), row.number("radius")))
    return read_film(data / "mdb245.pgm", pixel_size=PIXEL_SIZE), EXAMPLES, list(cases.values())


def simulated() -> tuple[Film, Points, list[Case]]:
    layouts = [*map(simulation.breast, range(3)), simulation.breast(3).without("calcification")]
    source, *shots, normal = (
        simulation.expose(each, pixel_size=PIXEL_SIZE, output="digitised") for each in layouts
    )
    groups = [shot.group("calcification", "A") for shot in shots]
    cases = [
        Case(f"simulated-{n}", shots[n].film, [(g.x, g.y, 4.5 / PIXEL_SIZE)]) for n, g in enumerate(groups)
    ]
    examples = [(round(each.x), round(each.y)) for each in source.group("calcification", "B").details]
    return source.film, examples, [*cases, Case("simulated-normal", normal.film, [])]


def top_hat(search: Search) -> Iterator[Clusters]:
    """A white top-hat over the same pixels and size: the density of its highest peaks, then our grouping."""
    size = search.result.example_size
    disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(size / PIXEL_SIZE) | 1,) * 2)
    heights = cv2.morphologyEx(search.film.pixels, cv2.MORPH_TOPHAT, disk).astype(np.float32)
    distances = np.where(np.isnan(search.distances), np.float32(np.nan), -heights)
    count = round(SPOTS_PER_CM2 * search.result.searched_pixels * PIXEL_SIZE**2 / 100)
    peaks = best_places(distances, count, 1 / PIXEL_SIZE).astype(float)
    yield gather(peaks, np.ones(len(peaks)), RADIUS / PIXEL_SIZE, 0)
    yield find_clusters(distances, PIXEL_SIZE, size)


def row(*cells: object) -> None:
    print("|", " | ".join("-" if cell == math.inf else str(cell) for cell in cells), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--quick", is_flag=True, help="Leave out the variations.")
def main(data: Path | None, quick: bool) -> None:
    source, examples, cases = mias(data) if data else simulated()
    located, normal = [case for case in cases if case.truths], [case for case in cases if not case.truths]
    searches = {case.name: match(source, examples, target=case.film) for case in cases}
    found = {name: (search.clusters, *top_hat(search)) for name, search in searches.items()}

    header("Rank of the true cluster", *METHODS)
    ranks = np.array([[case.rank(clusters) for clusters in found[case.name]] for case in located], object)
    for case, its_ranks in zip(located, ranks, strict=True):
        row(case.name, *its_ranks)
    row(f"In the top {TOP}, of {len(located)}", *(ranks <= TOP).sum(axis=0))
    row("First", *(ranks == 1).sum(axis=0))

    header("Least score", "Cases found", "Other clusters a case", *(f"Clusters on {c.name}" for c in normal))
    for least in (0, *THRESHOLDS):
        kept = {
            name: [c for c in search.clusters[:TOP] if c.score >= least] for name, search in searches.items()
        }
        hits = sum(case.rank(kept[case.name]) <= TOP for case in located)
        false = np.mean([sum(case.rank([c]) > 1 for c in kept[case.name]) for case in located])
        row(least, hits, f"{false:.1f}", *(len(kept[case.name]) for case in normal))

    def count(cases: list[Case], at: Points, **options: object) -> int:
        return sum(c.rank(match(source, at, target=c.film, **options).clusters) <= TOP for c in cases)

    if not quick:
        header("Variation", f"In the top {TOP}")
        row("Films mirrored", count([case.mirrored() for case in located], examples))
        row("All twelve bands", count(located, examples, scales=(0, 16)))
        row("Each example alone", ", ".join(str(count(located, [at])) for at in examples))


if __name__ == "__main__":
    main()
