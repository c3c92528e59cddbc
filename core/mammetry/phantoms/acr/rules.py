"""From points to totals: the stop rule, and the deduction for artefacts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mammetry.phantoms.acr.artefacts import Artefact, without
from mammetry.phantoms.acr.extent import as_shown, read_object
from mammetry.phantoms.acr.sites import Sighting, Site
from mammetry.phantoms.acr.wax import Wax
from mammetry.visibility.shapes import Shape

_MOST_RIVALS = 8
_CONTRAST_DISK = 2.5
"""Anything round and this many times as plain as the largest mass is the acrylic disk laid on the phantom."""


def count(points: Sequence[float | None]) -> list[float | None]:
    """What each object adds, largest first. Counting stops after the first to earn less than a point.

    None stands for an object that was not measured, and for those after it if the count had not yet stopped.
    """
    counted: list[float | None] = []
    for earned in points:
        last = counted[-1] if counted else 1.0
        counted.append(earned if last == 1 else None if last is None else 0.0)
    return counted


def after_deduction(
    wax: Wax,
    site: Site,
    last: Sighting,
    largest: Sighting,
    artefacts: Sequence[Artefact],
    objects: Sequence[Shape],
) -> float:
    """The points left to the last object counted, once artefacts of its kind that are as plain are deducted.

    A streak or a blotch takes all its points. Each spot takes one speck from the last group.
    """
    rivals = [artefact for artefact in artefacts if artefact.kind == site.kind and artefact.z > 0]
    if site.kind == "specks":
        return site.series.points(last.amount - sum(rival.z >= last.z for rival in rivals))
    fine, coarse = (without(grid, objects, site.per_mm) for grid in (wax.fine, wax.coarse))
    for rival in rivals[:_MOST_RIVALS]:
        there = replace(site, place=np.array(rival.shape[:2]), angle=None)
        (seen,) = as_shown([there], [read_object(replace(wax, fine=fine, coarse=coarse), there)])
        is_disk = site.kind == "mass" and seen.z > _CONTRAST_DISK * largest.z
        if seen.z >= last.z and site.series.points(seen.amount) and not is_disk:
            return 0.0
    return site.series.points(last.amount)
