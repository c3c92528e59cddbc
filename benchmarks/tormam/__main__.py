"""Examine TOR(MAM) scoring on random simulated layouts, and on a folder of films from elsewhere."""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.tormam import folder
from benchmarks.tormam.checks import CHECKS, report, trials
from benchmarks.tormam.site import Report
from mammetry.cores import usable_cores


@click.command(help=__doc__)
@click.option("--layouts", type=click.IntRange(1), default=10, show_default=True)
@click.option("--first-seed", type=click.IntRange(0), default=100, show_default=True)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help=folder.__doc__)
@click.option("--only", type=click.Choice([*CHECKS, "data", "speed"]), multiple=True, help="Run just these.")
@click.option("--quick", is_flag=True, help="One layout: a smoke run, too small to judge by.")
def main(layouts: int, first_seed: int, data: Path | None, only: tuple[str, ...], quick: bool) -> None:
    seeds = range(first_seed, first_seed + (1 if quick else layouts))
    reports: dict[str, Report] = {}
    if names := [name for name in CHECKS if name in only or not only]:
        with ProcessPoolExecutor(min(usable_cores(), len(seeds)), get_context("spawn")) as pool:
            found = dict(zip(seeds, pool.map(partial(trials, names), seeds), strict=True))
        reports = {name: report(name, found) for name in names}
    if data and ("data" in only or not only):
        reports["data"] = folder.examine(data)
    if "speed" in only or not only:
        # In a process of its own, since it holds itself to one core.
        timing = [sys.executable, "-m", "benchmarks.scoring_speed", *(["--quick"] if quick else [])]
        reports["speed"] = Report(subprocess.check_output(timing, text=True).strip(), [])

    for name, each in reports.items():
        click.echo(f"## {name}\n\n{each.text}\n")
    faults = [fault for each in reports.values() for fault in each.faults]
    click.echo(
        "\n".join(["## Missed\n", *(f"- {fault}" for fault in faults)]) if faults else "Every target is met."
    )
    raise SystemExit(1 if faults and not quick else 0)


if __name__ == "__main__":
    main()
