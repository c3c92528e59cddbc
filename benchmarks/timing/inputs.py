"""Simulated films of three sizes, made when they are first asked for."""

import json
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.timing.meter import MAMMETRY, run
from mammetry import enrol, grading, simulation

BASELINE = 2
_FIELD = 300, 240


@dataclass(frozen=True)
class Size:
    name: str
    pixel_size: float
    field: tuple[int, int] | None
    films: int
    """How many films a batch, a trend and a calibration have. Each of those is a small film."""


SIZES = (
    Size("small", 0.1, None, 3),
    Size("usual", 0.1, _FIELD, 4),
    Size("ten-times", 0.1 / math.sqrt(10), _FIELD, 40),
)


@dataclass
class Inputs:
    size: Size
    folder: Path
    seed: int

    def __post_init__(self) -> None:
        self.folder.mkdir()
        self.out = self.folder / "out"

    @cached_property
    def tormam(self) -> Path:
        return self._save("tormam", self._expose(simulation.tormam(self.seed), 1, angle=2.0))

    @cached_property
    def acr(self) -> Path:
        return self._save("acr", self._expose(simulation.acr_dm(self.seed), 2))

    @cached_property
    def flat(self) -> Path:
        return self._save("flat", self._expose(simulation.flat_block(), 3))

    @cached_property
    def search(self) -> tuple[Path, str, str]:
        """A mammogram, and the two plainest calcifications of its cluster."""
        shot = self._expose(simulation.breast(self.seed), 4, output="processed")
        specks = sorted(shot.group("calcification", "A").details, key=lambda speck: -speck.detail.size)
        at, to = (f"{speck.x:.0f},{speck.y:.0f}" for speck in specks[:2])
        return self._save("mammogram", shot), at, to

    @cached_property
    def reference(self) -> tuple[Path, Path]:
        """A film to enrol, and its clicks."""
        shot = self._expose(simulation.tormam(self.seed), 5, angle=2.0)
        (regions := self.folder / "regions.csv").write_bytes(shot.regions_csv())
        return self._save("reference", shot), regions

    @cached_property
    def phantom(self) -> Path:
        """It is enrolled from a small film, whatever the size."""
        shot = simulation.expose(simulation.tormam(self.seed), seed=self.seed)
        enrol(shot.film, shot.regions_csv()).save(self.folder / "phantom")
        return self.folder / "phantom"

    @cached_property
    def batch(self) -> list[Path]:
        """One unit's daily films, at doses that vary enough to calibrate on."""
        first_day = datetime.now() - timedelta(self.size.films + 1)  # noqa: DTZ005 - a unit's clock
        layout = simulation.tormam(self.seed)
        return [
            self._save(
                f"batch/{day}",
                simulation.expose(
                    layout, seed=self.seed + 100 * self.size.films + day, dose=(1.0, 0.6, 1.5)[day % 3]
                ),
                acquired_at=first_day + timedelta(day),
                unit=f"Room {self.size.name}",
            )
            for day in range(self.size.films)
        ]

    @cached_property
    def results(self) -> Path:
        (path := self.folder / "results.jsonl").write_text(
            run(*MAMMETRY, "score", *self.batch, "--phantom", self.phantom, "--json")
        )
        return path

    @cached_property
    def readings(self) -> Path:
        """Grades of the batch by a simulated reader, who now and then gives one less than we do."""
        random = np.random.default_rng(self.seed)
        readings = [
            grading.Reading(
                result["film"], group["kind"], group["name"], n, max(grade - int(random.random() < 0.2), 0)
            )
            for result in map(json.loads, self.results.read_text().splitlines())
            for group in result["groups"]
            for n, grade in enumerate(group["grades"] or (), 1)
        ]
        (path := self.folder / "readings.csv").write_bytes(grading.write_readings(readings))
        return path

    def _expose(self, layout: simulation.Layout, number: int, **settings: object) -> simulation.Shot:
        detector = {"pixel_size": self.size.pixel_size, "field": self.size.field}
        return simulation.expose(layout, seed=self.seed + number, **detector, **settings)

    def _save(self, name: str, shot: simulation.Shot, **tags: object) -> Path:
        (path := self.folder / f"{name}.dcm").parent.mkdir(exist_ok=True)
        path.write_bytes(shot.dicom(**tags))
        return path
