"""Examine ACR and flat-field scoring on simulated films, and on a folder of ACR DM films from elsewhere."""

from pathlib import Path

import click
import cv2

from benchmarks.acr import digital, flat, folder, small

CHECKS = {
    "empty": digital.empty,
    "invariance": digital.invariance,
    "dose": digital.dose,
    "small": small.examine,
    "flat": flat.examine,
}


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), help=folder.__doc__)
@click.option("--only", type=click.Choice([*CHECKS, "data"]), multiple=True, help="Run just these.")
@click.option("--seed", type=click.IntRange(0), default=100, show_default=True)
@click.option("--quick", is_flag=True, help="A smoke run, too small to judge by.")
def main(data: Path | None, only: tuple[str, ...], seed: int, quick: bool) -> None:
    cv2.setNumThreads(1)
    checks = CHECKS | ({"data": lambda *_: folder.examine(data)} if data else {})
    faults = []
    for name, check in checks.items():
        if name in only or not only:
            report = check(seed, quick)
            click.echo(f"## {name}\n\n{report.text}\n")
            faults += report.faults
    click.echo(
        "\n".join(["## Missed\n", *(f"- {fault}" for fault in faults)]) if faults else "Every target is met."
    )
    raise SystemExit(1 if faults and not quick else 0)


if __name__ == "__main__":
    main()
