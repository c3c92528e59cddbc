"""Time every feature through each interface that offers it, on new simulated films, with peak memory.

It also times start-up, and the refusal of input past each limit. It needs Linux, and no server.
"""

import os
import secrets
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import click

from benchmarks.service.rig import quick_option, stop_servers_on_sigterm
from benchmarks.timing import commands, library, limits, service, start_up
from benchmarks.timing.inputs import SIZES, Inputs
from benchmarks.timing.tables import Tables
from mammetry.cores import usable_cores

PARTS = ("library", "commands", "start-up", "http", "dicom", "pages", "limits")


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Print this table alone. Repeatable.")
@click.option("--seed", type=click.IntRange(min=0), help="Repeat the films of an earlier run.")
@click.option("--processor", is_flag=True, help="Show processor time, which a busy machine changes less.")
@quick_option
def main(only: tuple[str, ...], seed: int | None, processor: bool, quick: bool) -> None:
    stop_servers_on_sigterm()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    seed = 1000 + secrets.randbelow(10**6) if seed is None else seed
    parts, tables, start = only or PARTS, Tables(processor), time.monotonic()
    print(f"Seed {seed}, {usable_cores()} cores. {'Processor' if processor else 'Clock'} time, peak memory.")
    with ExitStack() as exits:
        folder = Path(exits.enter_context(tempfile.TemporaryDirectory()))
        sizes = [Inputs(size, folder / size.name, seed) for size in SIZES[: 1 if quick else None]]
        small, site = sizes[0], cache(lambda: exits.enter_context(service.site()))
        if "library" in parts:
            with library.features() as features:
                tables.by_size("Library", features, sizes)
        if "commands" in parts:
            tables.by_size("Command line", commands.FEATURES, sizes)
        if "start-up" in parts:
            with ExitStack() as new:
                tables.single(
                    "Start-up",
                    lambda: start_up.command_cases(small, folder / "numba"),
                    lambda: start_up.service_cases(small, new),
                )
        if "http" in parts:
            tables.by_size("HTTP", site().http(), sizes)
        if "pages" in parts:
            tables.by_size("Pages", site().pages(), sizes)
        if "dicom" in parts:
            tables.by_size("DICOM", site().dicom(), sizes)
        if "limits" in parts:
            tables.single(
                "Refusal", lambda: limits.command_cases(small), lambda: limits.service_cases(small, site())
            )
    print(f"\nThe run took {time.monotonic() - start:.0f} s.")
    if tables.faults:
        raise click.ClickException("\n".join(["Some cases failed.", *tables.faults]))


if __name__ == "__main__":
    main()
