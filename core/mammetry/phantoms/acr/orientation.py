"""Which way round an insert lies, and which way its grey scale runs. Its outline tells neither."""

import math
from collections.abc import Sequence

import numpy as np

from mammetry.blocks import Image
from mammetry.phantoms.acr.fibres import line_template
from mammetry.phantoms.acr.masses import rim_template
from mammetry.phantoms.acr.sites import Site, sites_of
from mammetry.phantoms.acr.specks import read_specks
from mammetry.phantoms.acr.wax import Grid, Wax
from mammetry.phantoms.definition import AcrDefinition
from mammetry.registration.pose import Pose

_NOISE = 4.0
"""The z that a search of empty wax tends to reach."""
_ABSENCE = 1.5
"""What it costs, in z, to suppose that an object which should be plain is missing."""
_PLAIN = 15.0
_CLEAR_LEAD = 4.0


def orient(wax: Wax, definition: AcrDefinition, poses: Sequence[Pose]) -> tuple[Wax, Pose, bool]:
    """The wax with dense things high, the pose that best explains its objects, and whether that is sure."""
    layouts = [sites_of(definition, pose) for pose in poses]
    templates: dict[tuple[str, str, int], Image] = {}
    merits = {(index, sign): 0.0 for sign in (1, -1) for index in range(len(poses))}
    for index, sites in enumerate(layouts):
        for kind in sorted(definition.series.keys() - {"specks"}):
            series = [site for site in sites if site.kind == kind]
            extremes = np.array([_extremes(wax.coarse, site, templates) for site in series])
            for sign, z in ((1, extremes[:, 1]), (-1, -extremes[:, 0])):
                merits[index, sign] += _support(z, series)

    def rivals() -> list[tuple[int, int]]:
        return [choice for choice, merit in merits.items() if merit > max(merits.values()) - _CLEAR_LEAD]

    if len(tied := rivals()) > 1 and definition.specks is not None:
        for index, sign in tied:
            sightings = read_specks((wax if sign > 0 else wax.inverted()).spots, layouts[index])
            z = np.array([sighting.z * math.sqrt(sighting.amount) for sighting in sightings.values()])
            merits[index, sign] += _support(z, list(sightings))
    # Short of clear evidence, the grey scale is as the film says.
    index, sign = max(rivals(), key=lambda choice: (choice[1], merits[choice]))
    return (wax if sign > 0 else wax.inverted()), poses[index], len(rivals()) == 1


def _extremes(grid: Grid, site: Site, templates: dict[tuple[str, str, int], Image]) -> tuple[float, float]:
    """The least and greatest response to an object's nominal shape, near its place."""
    per_mm, radius = site.per_mm / grid.side, site.radius / grid.side
    responses = []
    for angle in [site.angle or 0.0] if site.kind == "mass" or site.angle is not None else range(0, 180, 15):
        if (key := (site.kind, site.name, round(angle))) not in templates:
            # A fibre is drawn wide, since it may be askew.
            templates[key] = grid.standardised(
                rim_template(radius, per_mm)
                if site.kind == "mass"
                else line_template((site.target.size + 0.4) * per_mm, 2 * radius, angle, per_mm)
            )
        responses.append(grid.search(templates[key], site.place, site.reach))
    return float(np.min(responses)), float(np.max(responses))


def _support(z: Image, sites: Sequence[Site]) -> float:
    """How well objects that fade in their listed order, some perhaps missing, explain the z at their sites.

    Each adds about its z while that is small, and ever less beyond, so one artefact cannot outvote the rest.
    """
    relative = np.array([site.expected for site in sites])
    expected = (z / relative)[z > _NOISE, None] * relative
    gains = np.sqrt(np.maximum(z**2 - (z - expected) ** 2 - _NOISE**2, 0))
    absent = (gains == 0) & (expected > 2 * _NOISE)
    merits = (_PLAIN * np.log1p(gains / _PLAIN)).sum(axis=1) - _ABSENCE * absent.sum(axis=1)
    return float(merits.max(initial=0))
