"""The small ACR phantom, enrolled from one film and scored on others."""

import numpy as np

from benchmarks.acr.digital import posed, spans, totals
from benchmarks.tormam.site import Report, table
from mammetry import simulation
from mammetry.enrolment import enrol
from mammetry.scoring import score


def examine(seed: int, quick: bool) -> Report:
    random, layout = np.random.default_rng([seed, 4]), simulation.acr_small(seed, scatter=2)
    reference = posed(layout, random)
    phantom = enrol(reference.film, reference.regions_csv(error=1.5), kind="acr-small")
    scratch = simulation.Detail("artefact", "", "rod", 0, 0, 1.1, 0.03, 10, 80)
    conditions = {
        "Any rotation, either way up": (layout, {}),
        "0.07 mm pixels": (layout, {"pixel_size": 0.07}),
        "Processed": (layout, {"output": "processed"}),
        "Quarter dose": (layout, {"dose": 0.25}),
        "A plain fibre-like artefact": (layout.plus(scratch), {}),
    }
    rows = []
    for name, (scene, settings) in conditions.items():
        results = [
            score(posed(scene, random, **settings).film, known=[phantom]) for _ in range(1 if quick else 4)
        ]
        deducted = sum(any(key.startswith("deducted") for key in result.measurements) for result in results)
        passed = sum(bool(result.passed) for result in results)
        rows.append((name, len(results), *spans(map(totals, results)), deducted, passed))
    header = ("Condition", "Films", "Fibres", "Specks", "Masses", "With a deduction", "Passed")
    faults = [f"{row[0]}: {row[5]} deductions" for row in rows if row[5] != row[1] * ("artefact" in row[0])]
    return Report(table(header, rows), faults)
