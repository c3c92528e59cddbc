"""Reading an insert whose pose is known: every object, the artefacts, the totals and the verdict."""

import math
from collections.abc import Sequence

import numpy as np

from mammetry.films import Film
from mammetry.phantoms.acr.artefacts import find_artefacts
from mammetry.phantoms.acr.extent import as_shown, read_object
from mammetry.phantoms.acr.rules import after_deduction, count
from mammetry.phantoms.acr.signal import measure_signal
from mammetry.phantoms.acr.sites import Sighting, Site, sites_of
from mammetry.phantoms.acr.specks import read_specks, sharpness
from mammetry.phantoms.acr.wax import Wax
from mammetry.phantoms.definition import AcrDefinition
from mammetry.phantoms.result import DetailScore, Findings, GroupScore, Measurement
from mammetry.registration.insert import Insert
from mammetry.registration.pose import Pose
from mammetry.visibility.index import Sightings, quality_index
from mammetry.visibility.noise import NoiseSpectrum
from mammetry.visibility.observer import Observer

_AMOUNTS = {"fibre": "length_mm", "specks": "count", "mass": "border"}
_FITTED = {"fibre": 3, "specks": 2, "mass": 3}
"""How many figures a search fits. Each adds 1, on average, to the square of the d' found."""
_MOST_MARKS = 500


def read_insert(
    film: Film, wax: Wax, definition: AcrDefinition, pose: Pose, insert: Insert | None = None
) -> Findings:
    sites = sites_of(definition, pose)
    sightings = read_specks(wax.spots, sites)
    for kind in ("fibre", "mass"):
        own = [site for site in sites if site.kind == kind]
        sightings |= zip(own, as_shown(own, [read_object(wax, site) for site in own]), strict=True)
    objects = [shape for sighting in sightings.values() for shape in sighting.shapes]
    artefacts = find_artefacts(wax, sightings, pose.pixels_per_mm)
    observer = Observer(
        wax.plate.flat, NoiseSpectrum.measure(wax.plate.flat, wax.empty, wax.plate.pixel_size)
    )
    measurements, notes = measure_signal(film, wax, definition, insert)
    measurements["artefacts"] = Measurement(value=len(artefacts))

    largest = next((sighting for site, sighting in sightings.items() if site.kind == "specks"), Sighting())
    if (figure := sharpness(wax, largest.shapes)) is not None:
        measurements["sharpness"] = Measurement(value=figure, unit="cycles/mm")

    groups, totals, at_least, kinds = [], {}, {}, {}
    for kind in definition.series:
        own = [site for site in sites if site.kind == kind]
        scores = [_group(wax, observer, site, sightings[site]) for site in own]
        counted = count([None if score.grades is None else score.grades[0] for score in scores])
        last = sum(map(bool, counted)) - 1
        if definition.deduct_artefacts and last >= 0 and None not in counted:
            left = after_deduction(
                wax, own[last], sightings[own[last]], sightings[own[0]], artefacts, objects
            )
            if deducted := (counted[last] or 0) - left:
                counted[last] = left
                measurements[f"deducted_{kind}"] = Measurement(value=deducted)
                notes.append(
                    f"{deducted:g} was deducted for an artefact as plain as {kind} {own[last].name}."
                )
        groups += [score.model_copy(update={"counted": n}) for score, n in zip(scores, counted, strict=True)]
        at_least[kind] = sum(points or 0.0 for points in counted)
        totals[kind] = None if None in counted else at_least[kind]
        seen = [math.nan if score.visibility is None else score.visibility for score in scores]
        precision = observer.precision(wax.on_plate((sightings[own[0]].shapes or own[0].shapes)[0]))
        # Objects too faint to find have no known place, and would count as 0 however nearly they showed.
        found = max((rank for rank, site in enumerate(own, 1) if sightings[site].shapes), default=len(own))
        kinds[kind] = Sightings(
            seen[:found] + [math.nan] * (len(own) - found), [site.expected for site in own], precision
        )
        if not np.isnan(seen).any():
            measurements[f"visibility_{kind}"] = Measurement(value=float(np.mean(seen)))

    index = quality_index(kinds)
    figures = {name: figure.value for name, figure in measurements.items()}
    failures = definition.failures({**totals, **figures, "quality_index": index and index.value})
    undecided = bool(definition.failures(at_least)) or not definition.limits
    return Findings(
        quality_index=index and index.value,
        quality_index_uncertainty=index and index.uncertainty,
        passed=False if failures else None if undecided else True,
        failures=failures,
        totals=totals,
        groups=groups,
        measurements=measurements,
        marks=[artefact.mark for artefact in artefacts[:_MOST_MARKS]],
        repeat_reasons=_repeat_reasons(groups),
        notes=notes,
        pose=pose,
        negative=wax.sign < 0,
    )


def _group(wax: Wax, observer: Observer, site: Site, sighting: Sighting) -> GroupScore:
    x, y = site.place.tolist()
    group = GroupScore(
        kind=site.kind,
        name=site.name,
        x=x,
        y=y,
        radius=site.radius + site.reach / 2,
        grades=None,
        visibility=None,
    )
    if site.series.points(sighting.amount) < 1 and not all(map(wax.shows, site.shapes)):
        return group.model_copy(update={"not_measured": "It is outside the field, or something covers it."})
    details = [
        DetailScore(
            x=shape.x,
            y=shape.y,
            radius=shape.radius,
            ends=shape.ends if shape.length else None,
            visibility=math.sqrt(
                max(max(observer.visibility(wax.on_plate(shape)), 0) ** 2 - _FITTED[site.kind], 0)
            ),
        )
        for shape in sighting.shapes
    ]
    seen = [detail.visibility for detail in details] or [
        observer.visibility(wax.on_plate(shape)) for shape in site.shapes
    ]
    visibility = float(np.mean(seen))
    amount = sighting.amount if visibility >= site.series.least_visibility else 0.0
    update = {
        "grades": [site.series.points(amount)],
        "visibility": visibility,
        "features": {_AMOUNTS[site.kind]: float(amount), "z": sighting.z},
        "details": details,
    }
    return group.model_copy(update=update)


def _repeat_reasons(groups: Sequence[GroupScore]) -> list[str]:
    hidden = [f"{group.kind} {group.name}" for group in groups if group.not_measured]
    return [f"Outside the field or covered: {', '.join(hidden)}."] if hidden else []
