"""Running each analysis once on a simulated film, so that no real one waits for imports or compiling."""

import numpy as np


def warm_up(queue: str) -> None:
    {"scoring": _scoring, "matching": _matching}[queue]()


def _scoring() -> None:
    from mammetry_workers.analyses import scoring  # noqa: F401


def _matching() -> None:
    from mammetry_workers.analyses.matching import match, match_files

    tissue = np.random.default_rng(0).integers(100, 200, (64, 64), dtype=np.uint16)
    match_files(match(tissue, [(32, 32)], pixel_size=0.2, whole_film=True))
