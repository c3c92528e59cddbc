"""Running each analysis once on a simulated film, so that no real one waits for imports or compiling."""

from importlib import import_module

import numpy as np


def warm_up(queue: str) -> None:
    import_module(f"{__package__}.{queue}")
    {"scoring": _scoring, "matching": _matching}[queue]()


def _scoring() -> None:
    from mammetry import simulation
    from mammetry.enrolment import enrol
    from mammetry.reports.score import score_files
    from mammetry.scoring import score

    shot = simulation.expose(simulation.tormam(), pixel_size=0.2)
    score_files(shot.film, score(shot.dicom(), enrol(shot.film, shot.regions_csv())))
    for module in ("phantoms.acr.digital", "phantoms.flat.field", "reports.flat"):
        import_module(f"mammetry.{module}")


def _matching() -> None:
    from mammetry.matching import match
    from mammetry.reports.match import match_files

    tissue = np.random.default_rng(0).integers(100, 200, (64, 64), dtype=np.uint16)
    match_files(match(tissue, [(32, 32)], pixel_size=0.2, whole_film=True))
