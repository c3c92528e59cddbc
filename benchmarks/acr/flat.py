"""The flat field: its figures beside the simulator's analytic ones, and the defects planted in it."""

import math
from collections import Counter

import numpy as np

from benchmarks.tormam.site import Report, table
from mammetry import simulation
from mammetry.phantoms.result import Mark
from mammetry.scoring import score

_MARKS = {"dead_pixel": ("pixel", "cluster"), "dust": ("pixel", "cluster")}


def examine(seed: int, quick: bool) -> Report:
    figures, defects = _figures(seed, quick), _defects(seed, quick)
    return Report(f"{figures.text}\n\n{defects.text}", figures.faults + defects.faults)


def _figures(seed: int, quick: bool) -> Report:
    rows, faults = [], []
    for dose, pixel_size, noise_blur in ((1, 0.1, 0.04), (0.25, 0.1, 0.04), (4, 0.1, 0.08), (1, 0.07, 0.06))[
        : 1 if quick else 4
    ]:
        shot = simulation.expose(
            simulation.flat_block(),
            seed=seed,
            dose=dose,
            pixel_size=pixel_size,
            noise_blur=noise_blur,
            heel=0,
        )
        result, truth = score(shot.film), shot.noise
        frequency, power = np.transpose(result.curves["nps"])[:2]
        turns = np.linspace(0, np.pi / 2, 30)
        exact = truth.nps(np.outer(frequency, np.cos(turns)), np.outer(frequency, np.sin(turns))).mean(axis=1)
        errors = [
            result.measurements["pixel_value"].value / truth.mean - 1,
            result.measurements["snr"].value * truth.sd / truth.mean - 1,
            np.mean(result.curves["variance_map"]) / truth.sd**2 - 1,
            max(power / exact - 1, key=abs),
        ]
        rows.append((dose, pixel_size, noise_blur, *(f"{error:+.2%}" for error in errors)))
        faults += [f"flat figures are off at dose {dose}"] * bool(
            (np.abs(errors) > (0.001, 0.02, 0.03, 0.08)).any()
        )
    header = ("Dose", "Pixel, mm", "Noise blur, mm", "Mean", "SNR", "Variance map", "NPS, worst band")
    return Report(table(header, rows), faults)


def _defects(seed: int, quick: bool) -> Report:
    planted, found, false = Counter[str](), Counter[str](), Counter[bool]()
    films = 1 if quick else 10
    for number in range(2 * films):
        dirt = {"dead_pixels": 10, "dust": 5, "dead_lines": 2, "blotches": 3} if number % 2 else {}
        shot = simulation.expose(
            simulation.flat_block(), seed=seed + number, dose=(1, 0.5, 2)[number % 3], **dirt
        )
        marks = score(shot.film).marks
        for defect in shot.defects:
            planted[defect.kind] += 1
            found[defect.kind] += any(_marks(mark, defect) for mark in marks)
        false[bool(dirt)] += sum(not any(_marks(mark, defect) for defect in shot.defects) for mark in marks)
    text = table(("Defect", "Planted", "Found"), [(kind, planted[kind], found[kind]) for kind in planted])
    text += (
        f"\n\nOther marks: {false[True]} on those {films} films, and {false[False]} on {films} clean ones."
    )
    faults = [f"{count} of {kind} missed" for kind, count in (planted - found).items()]
    return Report(text, faults + ["a clean flat field was marked"] * bool(false[False]))


def _marks(mark: Mark, defect: simulation.Defect) -> bool:
    """Whether a mark of the right kind touches the defect. Blotches that overlap share one."""
    if mark.kind not in _MARKS.get(defect.kind, (defect.kind,)):
        return False
    across, down = (mark.x - defect.x) * (mark.kind != "row"), (mark.y - defect.y) * (mark.kind != "column")
    return math.hypot(across, down) <= 1.5 + defect.radius + mark.radius
