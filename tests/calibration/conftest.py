import numpy as np
import pytest

from mammetry.films import Acquisition
from mammetry.grading import Reading
from mammetry.phantoms.result import DetailScore, GroupScore, Score, ScoreOptions

PLAINNESS = dict(zip("ABCDEF", (24, 17, 12, 8.5, 6, 4.2), strict=True))
READER_STEPS = (7, 14, 28)
"""A reader who is harder to please than the shipped calibration."""


def measured(gain, random):
    groups = []
    for kind, count in (("particles", 5), ("filament", 4), ("disk", 3)):
        for name, plainness in PLAINNESS.items():
            seen = gain * plainness * random.uniform(0.85, 1.15, count)
            texture = {
                "delta_plus_excess": seen.mean() * random.uniform(3, 9),
                "mgld_normalised": random.normal(9, 5),
            }
            groups.append(
                GroupScore(
                    kind=kind,
                    name=name,
                    x=0,
                    y=0,
                    radius=1,
                    grades=[0] * (1 if kind == "particles" else count),
                    visibility=seen.mean(),
                    features=texture if kind == "particles" else {},
                    details=[DetailScore(x=0, y=0, radius=1, visibility=each) for each in seen],
                )
            )
    heading = {"phantom": "p", "phantom_kind": "tormam", "phantom_id": "0", "calibration": None}
    film = {"width": 1, "height": 1, "pixel_size": 0.1, "acquisition": Acquisition()}
    return Score(groups=groups, parameters=ScoreOptions(), **heading, **film)


@pytest.fixture(scope="session")
def scores():
    random = np.random.default_rng(0)
    return {f"films/f{n}.dcm": measured(gain, random) for n, gain in enumerate(np.geomspace(0.5, 2.5, 12))}


@pytest.fixture(scope="session")
def readings(scores):
    return [
        Reading(film, group.kind, group.name, number, int(np.digitize(each.visibility, READER_STEPS)))
        for film, score in scores.items()
        for group in score.groups
        for number, each in enumerate([group] if group.kind == "particles" else group.details, 1)
    ]
