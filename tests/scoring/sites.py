"""A simulated site: its phantom, its enrolment films and what they enrol."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mammetry import enrol, score
from mammetry import simulation as sim


@dataclass(frozen=True)
class Site:
    layout: object
    shots: list
    phantom: object

    def expose(self, layout=None, **exposure):
        return sim.expose(layout or self.layout, **{"seed": 7} | exposure)

    def score(self, layout=None, **exposure):
        return score(self.expose(layout, **exposure).film, self.phantom)

    def worst_error(self, shot, result):
        """In mm: how far any group lands from the spot of the phantom that was clicked."""
        errors = []
        for group, scored in zip(self.phantom.groups, result.groups, strict=True):
            spot = self.shots[0].to_phantom(*self.phantom.first_pose.to_film((group.x, group.y)))
            errors.append(np.hypot(*np.subtract(shot.to_film(*spot), (scored.x, scored.y))))
        return max(errors) * shot.film.pixel_size


def references(layout, count, **exposure):
    return [
        sim.expose(layout, seed=100 + n, angle=1.3 * n, shift=(0.7 * n, -0.4 * n), **exposure)
        for n in range(count)
    ]


@cache
def site(seed=21, films=3):
    layout = sim.tormam(seed)
    shots = references(layout, films)
    return Site(
        layout, shots, enrol([shot.film for shot in shots], shots[0].regions_csv(error=2), name="ours")
    )


def grades(result, kind):
    return [group.grades for group in result.groups if group.kind == kind]
