"""The picture of a scored film. Everything on it is drawn from the result, so the two cannot disagree."""

import textwrap

import cv2
import numpy as np
from PIL import Image as Pillow

from mammetry.films import Film
from mammetry.phantoms.result import GroupScore, Score
from mammetry.phantoms.tormam.textures import Region, particle_texture, shape_of
from mammetry.reports.drawing import KIND_COLOURS, WARNING, FilmPicture, sheet
from mammetry.visibility.shapes import Shape

_PANEL = 190
_LINE_LENGTH = 140


def overlay(film: Film, score: Score) -> bytes:
    sign = -1 if score.negative else 1
    circles = [(group.x, group.y, group.radius) for group in score.groups]
    picture = FilmPicture(film.pixels, sign, score.pixel_size or 0.1, circles, _shapes(score))
    colours = dict(zip(score.totals, KIND_COLOURS * len(score.totals), strict=False))
    for mark in score.marks:
        if mark.points:
            picture.path(mark.points, WARNING)
        else:
            picture.circle((mark.x, mark.y), mark.radius, WARNING, gap=5)

    panels = []
    for group in score.groups:
        colour = WARNING if group.grades is None else colours.get(group.kind, KIND_COLOURS[0])
        region = None
        if score.pose and "delta_plus" in group.features:
            region = particle_texture(
                film.pixels, sign, score.pose.pixels_per_mm, group, score.groups, score.marks
            )
        if region:
            panels.append((f"Perturbation {group.name}: grade {_grades(group)}", _perturbation(region)))
        _draw_group(picture, group, region, colour)
    return sheet(_heading(score), picture.picture, panels)


def _shapes(score: Score) -> list[Shape]:
    shapes = [Shape(group.x, group.y, 1) for group in score.groups if group.grades is not None]
    return shapes + [shape_of(detail) for group in score.groups for detail in group.details]


def _draw_group(picture: FilmPicture, group: GroupScore, region: Region | None, colour: str) -> None:
    tops = [min(y for _, y in detail.ends or [(0, detail.y)]) - detail.radius for detail in group.details]
    middle = float(np.mean([detail.x for detail in group.details] or [group.x]))
    if region:
        side = len(region.texture.perturbation)
        corners = [(0, 0), (side, 0), (side, side), (0, side), (0, 0)]
        picture.path([(region.left + x, region.top + y) for x, y in corners], colour)
        tops.append(region.top)
    elif not group.details:
        picture.circle((group.x, group.y), min(group.radius, 60 / picture.scale), colour)
        tops.append(group.y - min(group.radius, 60 / picture.scale))
    else:
        for detail in group.details:
            picture.outline((detail.x, detail.y), detail.radius, detail.ends, colour)
    if len(group.grades or []) > 1:
        for detail, grade in zip(group.details, group.grades or [], strict=False):
            ends = detail.ends or [(detail.x + detail.radius + 12 / picture.scale, detail.y)]
            tip = max(ends, key=lambda end: np.hypot(end[0] - group.x, end[1] - group.y))
            picture.label(tip, f"{grade:g}", colour, size=15)
    picture.label(
        (middle, min(tops) - 20 / picture.scale), f"{group.kind} {group.name}: {_grades(group)}", colour
    )


def _grades(group: GroupScore) -> str:
    if group.grades is None:
        return "not measured"
    text = " ".join(f"{grade:g}" for grade in group.grades)
    return text if group.counted in (None, sum(group.grades)) else f"{text} (counts {group.counted:g})"


def _perturbation(region: Region) -> Pillow.Image:
    """Dark below the threshold of segmentation, and bright above it."""
    values = region.texture.perturbation
    grey = np.where(
        region.texture.segmented,
        150 + 105 * values / (values.max() + 1e-9),
        90 * values / (region.texture.threshold + 1e-9),
    )
    colours = cv2.applyColorMap(grey.clip(0, 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return Pillow.fromarray(colours[..., ::-1]).resize((_PANEL, _PANEL), Pillow.Resampling.NEAREST)


def _heading(score: Score) -> list[str]:
    title = [score.phantom]
    if score.passed is not None:
        title.append("PASS" if score.passed else "FAIL")
    if score.quality_index is not None:
        title.append(f"quality index {score.quality_index:.1f} ± {score.quality_index_uncertainty or 0:.1f}")
    facts = [
        f"{kind} {'incomplete' if total is None else f'{total:g}'}" for kind, total in score.totals.items()
    ]
    if score.calibration:
        facts.append(f"grades from a {score.calibration.origin} calibration")
    if score.marks:
        facts.append(f"{len(score.marks)} marked in red: dust or defects")
    sentences = textwrap.wrap(" ".join(score.failures + score.notes), _LINE_LENGTH, max_lines=4)
    return ["     ".join(title), "     ".join(facts), *sentences]
