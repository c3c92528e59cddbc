"""What the service adds to the scoring of a 27 MB film, idle and beside a long search."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.clusters import header, row
from benchmarks.service.rig import deployment, mammogram, quick_option, seconds
from mammetry import simulation
from mammetry.enrolment import enrol
from mammetry.phantoms.phantom import Phantom
from mammetry.reports.score import score_files
from mammetry.scoring import score
from mammetry_workers import phantoms
from tests.support.stack import Stack


def expose(seed: int) -> simulation.Shot:
    return simulation.expose(simulation.tormam(), seed=seed, pixel_size=0.07, field=(233, 286), angle=90)


def timings(stack: Stack, phantom: Phantom, seeds: range) -> Iterator[tuple[float, ...]]:
    """For each film in turn: the library's score, its files, the acknowledgement, and the fetched result."""
    for seed in seeds:
        shot, ids = expose(seed), []
        film = shot.dicom()
        with TemporaryDirectory() as folder:
            (path := Path(folder, "film.dcm")).write_bytes(film)
            scoring = seconds(score, path, phantom)
        files = seconds(score_files, shot.film, score(shot.film, phantom))
        sending = seconds(lambda: ids.append(stack.send(film, analysis="score", phantom="tormam")))  # noqa: B023
        yield scoring, files, sending, sending + seconds(stack.result, ids[0])


def beside_a_search(stack: Stack, phantom_film: bytes) -> float:
    film, options = mammogram(0.1, 9)
    search = stack.send(film, **options, method="unnormalised", scales="0,16")
    while stack.job(search, 0.5)["progress"] == 0:
        pass
    taken = seconds(lambda: stack.result(stack.send(phantom_film, analysis="score", phantom="tormam")))
    assert stack.http.post(f"/v1/jobs/{search}/cancel").is_success, "the search ended first"
    return taken


@click.command(help=__doc__)
@quick_option
def main(quick: bool) -> None:
    reference = expose(0)
    phantom = enrol(reference.film, reference.regions_csv())
    header(
        f"Median ms, {len(reference.dicom()) / 1e6:.0f} MB film",
        *("Library: score", "Library: files", "Acknowledged", "Result fetched"),
        *("Added to score and files", "Added to score alone", "Beside a search"),
    )
    for name, cluster in (("Embedded", False), ("Cluster", True)):
        with deployment(cluster) as (stack, _):
            phantoms.add(stack.service, "tormam", phantom)
            runs = list(timings(stack, phantom, range(1, 2 if quick else 10)))
            scoring, files, sending, whole = (statistics.median(column) for column in zip(*runs, strict=True))
            cells = scoring, files, sending, whole, whole - scoring - files, whole - scoring
            row(name, *(f"{1000 * cell:.0f}" for cell in (*cells, beside_a_search(stack, reference.dicom()))))


if __name__ == "__main__":
    main()
