"""A folder of simulated films to try Mammetry on."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from mammetry import simulation

_FIRST_DAY = datetime.fromisoformat("2026-01-05T08:00")


@dataclass(frozen=True)
class Samples:
    references: list[Path]
    regions: Path
    exposures: list[Path]
    """Later films of the same TOR(MAM): one at the usual dose, and one at a quarter of it."""
    mammogram: Path
    calcification: tuple[int, int]


def write_samples(folder: Path) -> Samples:
    tormam, breast = simulation.tormam(seed=1), simulation.expose(simulation.breast(seed=1), seed=8)
    shots = {
        "reference-1": simulation.expose(tormam, seed=1),
        "reference-2": simulation.expose(tormam, seed=2, angle=1.5, shift=(2, -1)),
        "reference-3": simulation.expose(tormam, seed=3, angle=-1, shift=(-1, 2)),
        "today": simulation.expose(tormam, seed=4, angle=2.5, shift=(1, 1)),
        "quarter-dose": simulation.expose(tormam, seed=5, angle=-2, dose=0.25),
        "acr-dm": simulation.expose(simulation.acr_dm(), seed=6),
        "flat": simulation.expose(simulation.flat_block(), seed=7),
        "mammogram": breast,
    }
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.dcm" for name in shots}
    for day, (name, shot) in enumerate(shots.items()):
        paths[name].write_bytes(shot.dicom(unit="Room 1", acquired_at=_FIRST_DAY + timedelta(day)))
    (folder / "regions.csv").write_bytes(shots["reference-1"].regions_csv())
    plainest = max(breast.group("calcification", "A").details, key=lambda detail: detail.detectability)
    return Samples(
        references=[paths[f"reference-{number}"] for number in (1, 2, 3)],
        regions=folder / "regions.csv",
        exposures=[paths["today"], paths["quarter-dose"]],
        mammogram=paths["mammogram"],
        calcification=(round(plainest.x), round(plainest.y)),
    )
