"""Enrolling a TOR(MAM). The first film gives a draft, by which the others are aligned and then averaged."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.phantoms.enrolled import Placed, locate, make_landmarks, numbered
from mammetry.phantoms.phantom import Group, Phantom, Source, fingerprint
from mammetry.phantoms.regions import GROUPS, Click, missing_groups
from mammetry.phantoms.tormam.design import DESIGN
from mammetry.phantoms.tormam.grouping import propose_clicks
from mammetry.phantoms.tormam.identity import check_identity, relative_response
from mammetry.phantoms.tormam.likeness import Signatures, detail_signatures, tissue_signatures
from mammetry.phantoms.tormam.reading import plate_under, read
from mammetry.phantoms.tormam.survey import (
    View,
    average,
    find_details,
    first_view,
    make_groups,
    nothing_to_enrol,
)
from mammetry.registration.pose import Pose

_LEAST_GROUPS = 3
_SURROUNDINGS_MM = 3.5
_FAINT_GROUPS_MM = 60.0
"""How far from the groups of the draft a fainter one may lie."""


def enrol_tormam(films: Sequence[Film], clicks: list[Click] | None, name: str) -> Phantom:
    view, sign = first_view(films[0], clicks)
    pose, groups = _groups(view, films[0].require_pixel_size(), clicks, None)
    placed: list[Placed] = [(films[0], sign, pose)]
    phantom = _draft(name, groups, placed, [1.0])
    if len(films) > 1:
        plates, ratios, placed = [], [], []
        for number, film in enumerate(films, 1):
            with numbered(number):
                fit = locate(film, phantom)
                reading = read(film.pixels, fit.sign, fit.pose, groups, phantom.landmarks)
                check_identity(reading, fit)
                if not (ratio := relative_response(reading)):
                    raise FilmRejected("phantom_not_found", "None of the phantom's details shows on it.")
            at = reading.pose if placed else pose
            placed.append((film, fit.sign, at))
            plates.append(
                (
                    plate_under(
                        film.pixels, fit.sign, at, groups, phantom.landmarks, border=_FAINT_GROUPS_MM
                    ),
                    at,
                )
            )
            ratios.append(ratio)
        view = average(view, plates, ratios)
        _, groups = _groups(view, films[0].require_pixel_size(), clicks, pose)
        phantom = _draft(
            name, groups, placed, (np.array(ratios) / np.linalg.norm(ratios)).clip(0, 1).tolist()
        )
    return _with_references(phantom, placed)


def _groups(
    view: View, pixel_size: float, clicks: list[Click] | None, pose: Pose | None
) -> tuple[Pose, list[Group]]:
    """The groups, and the pose of their frame: the one given, or one about the middle of the clicks."""
    found = find_details(view, pixel_size)
    if clicks is None:
        clicks = propose_clicks(found)
    else:
        clicks = [click._replace(x=click.x * pixel_size, y=click.y * pixel_size) for click in clicks]
    if len(clicks) < _LEAST_GROUPS:
        raise nothing_to_enrol()
    if pose is None:
        x, y = np.rint(np.mean([click[2:] for click in clicks], axis=0) / pixel_size)
        pose = Pose(x=x, y=y, rotation=0, pixels_per_mm=1 / pixel_size)
    groups = make_groups(found, clicks, np.array([pose.x, pose.y]) * pixel_size)
    # The first groups of each kind are plain on any fair film. If they are not there, the clicks are wrong.
    easy = [group for group in groups if group.name in "AB"]
    whole = [group for group in groups if len(group.details) >= (DESIGN[group.kind].number or 1)]
    if len(whole) < _LEAST_GROUPS or sum(group in whole for group in easy) < 2 * len(easy) / 3:
        raise nothing_to_enrol()
    return pose, groups


def _draft(name: str, groups: list[Group], placed: list[Placed], shares: list[float]) -> Phantom:
    shapes = [detail.shape for group in groups for detail in group.details]
    return Phantom(
        name=name,
        kind="tormam",
        notes=_notes(groups),
        first_pose=placed[0][2],
        first_negative=placed[0][1] < 0,
        sources=[
            Source(fingerprint=fingerprint(film.pixels), share=share)
            for (film, _, _), share in zip(placed, shares, strict=True)
        ],
        groups=groups,
        landmarks=make_landmarks(placed, shapes, _SURROUNDINGS_MM),
    )


def _notes(groups: list[Group]) -> list[str]:
    clicks = [Click(group.kind, group.name, group.x, group.y) for group in groups]
    unplaced = [f"{kind} {name}" for kind, name in missing_groups(clicks, GROUPS["tormam"])]
    faint = []
    for group in groups:
        count = DESIGN[group.kind].number
        if not group.details:
            faint.append(f"{group.kind} {group.name}")
        elif count and len(group.details) < count:
            faint.append(f"{count - len(group.details)} of {count} in {group.kind} {group.name}")
    levels = [(group, np.mean([d.visibility for d in group.details])) for group in groups if group.details]
    swapped = [
        f"{later.kind} {later.name} is much plainer than {group.kind} {group.name}"
        for (group, level), (later, later_level) in combinations(levels, 2)
        if group.kind == later.kind and later_level > 1.3 * level + 2
    ]
    return [
        f"{start}: {', '.join(names)}."
        for start, names in (
            ("Not placed at enrolment, and so left out of every result", unplaced),
            ("Too faint to find at enrolment", faint),
            ("Check the letters in the CSV, as A should be the easiest", swapped),
        )
        if names
    ]


def _with_references(phantom: Phantom, placed: list[Placed]) -> Phantom:
    """Adds what to expect of a single film: each detail's visibility, and the signatures."""
    count = len(phantom.groups)
    visibilities: list[list[Signatures]] = [[] for _ in range(count)]
    signatures: list[list[Signatures]] = [[] for _ in range(count)]
    tissues = []
    for (film, sign, pose), source in zip(placed, phantom.sources, strict=True):
        reading = read(film.pixels, sign, pose, phantom.groups, phantom.landmarks)
        for index, each in enumerate(reading.groups):
            visibilities[index].append(each.unflattered(source.share).visibilities)
            if each.shapes and each.group.kind != "particles" and np.isfinite(each.visibilities).all():
                signatures[index].append(detail_signatures(reading, each))
        if (tissue := tissue_signatures(film.pixels, sign, reading.pose, phantom.landmarks)) is not None:
            tissues.append(tissue)

    groups = []
    for group, seen, own in zip(phantom.groups, visibilities, signatures, strict=True):
        means = np.ma.masked_invalid(seen).mean(axis=0).filled(np.nan) if group.details else []
        details = [
            detail.model_copy(update={"visibility": max(float(mean), 0.1)})
            for detail, mean in zip(group.details, means, strict=True)
            if np.isfinite(mean)
        ]
        groups.append(group.model_copy(update={"details": details, "signatures": _stored(own)}))
    update = {"groups": groups, "tissue_signatures": _stored(tissues), "notes": _notes(groups)}
    return Phantom.from_bytes(phantom.model_copy(update=update).to_bytes())


def _stored(signatures: list[Signatures]) -> list[list[int]]:
    return np.rint(np.mean(signatures, axis=0)).astype(int).tolist() if signatures else []
