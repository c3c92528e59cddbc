"""The paper's experiment, on digitised films labelled from the simulator's truth.

It tests self-consistency only. It says nothing of agreement with a human reader.
"""

import numpy as np

from benchmarks.tormam.site import Report, Site, table
from mammetry.calibration import calibrate
from mammetry.calibration.simulated import enrolled, model_readings
from mammetry.grading import Agreement, Reading
from mammetry.phantoms.result import Score
from mammetry.scoring import score

DIGITISED = {"pixel_size": 0.05, "output": "digitised"}
DOSES = np.geomspace(0.125, 4, 6)
TARGET = 0.9

Outcome = tuple[list[Reading], dict[str, Score]]


def trial(site: Site) -> Outcome:
    phantom, _ = enrolled(site.layout, site.random, **DIGITISED)
    readings, scores = list[Reading](), {}
    for index, dose in enumerate(DOSES * 2 ** site.random.uniform(-0.5, 0.5, len(DOSES))):
        name, shot = f"{site.seed}-{index}", site.expose(dose=float(dose), **DIGITISED)
        scores[name] = score(shot.film, phantom)
        readings += model_readings(name, shot)
    return readings, scores


def report(trials: list[Outcome]) -> Report:
    readings = [reading for found, _ in trials for reading in found]
    scores = {name: result for _, found in trials for name, result in found.items()}
    kinds = calibrate(readings, scores, origin="model-labelled").kinds
    rows = []
    for kind, learned in kinds.items():
        pairs = [
            (reading.grade, int(grades[reading.detail - 1]))
            for reading in readings
            if reading.kind == kind and (grades := scores[reading.film].group(kind, reading.group).grades)
        ]
        ways = {f"film left out: {', '.join(tried.features)}": tried.agreement for tried in learned.trials}
        ways |= {"shipped calibration": Agreement.between(*zip(*pairs, strict=True))}
        ways |= {"constant guess": learned.constant_guess}
        rows += [(kind, way, a.count, f"{a.exact:.1%}", f"{a.kappa or 0:.3f}") for way, a in ways.items()]

    best = kinds["particles"].best.agreement
    text = table(("Detail", "Graded by", "Grades", "Exact", "Weighted kappa"), rows) + "\n\n"
    text += table(
        ("Particles: label", *(f"Graded {g}" for g in range(4))),
        [(g, *r) for g, r in enumerate(best.confusion)],
    )
    missed = min(best.exact, best.kappa or 0) < TARGET
    return Report(text, [f"particles: exact agreement or kappa is under {TARGET}"] * missed)
