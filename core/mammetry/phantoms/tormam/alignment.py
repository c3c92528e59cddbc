"""Registration region by region: each group is matched, the pose is adjusted, and the details are placed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mammetry.phantoms.phantom import Group
from mammetry.registration.adjustment import RegionMatch, adjust, match_region
from mammetry.registration.pose import Pose
from mammetry.visibility.observer import Observer
from mammetry.visibility.plate import Plate
from mammetry.visibility.shapes import Patch, Shape, join

SEEN = 6.0
"""The response at which a group's best match is surely the group, and not noise."""
_MOST_SHIFT_MM = 0.35
"""How far a group may lie from its rigid place, as when the phantom's layers shift in perspective."""
_SEARCH_MM = 0.8
_SIGNIFICANT = 14.0
"""A chi-square, on two degrees of freedom, that chance reaches once in a thousand times."""


class Placement(NamedTuple):
    shapes: list[Shape]
    """A group's details, in pixels of the plate."""
    stray: RegionMatch | None
    """A sure match too far from the rigid place to be followed."""


def align(
    coarse: Pose, plate: Plate, groups: Sequence[Group], matches: Sequence[RegionMatch | None]
) -> tuple[Pose, list[Placement]]:
    corner = np.array([plate.left, plate.top])
    pose = adjust(coarse, [match._replace(centre=match.centre + corner) for match in matches if match])
    placements = []
    for group, match in zip(groups, matches, strict=True):
        shapes, stray = _shapes(group, pose, plate), None
        if match:
            centre = match.centre + corner
            miss = centre + match.shift - pose.to_film(coarse.to_phantom(centre))
            # Following every match would let noise choose the place, and so inflate the visibility.
            if miss @ match.information @ miss > _SIGNIFICANT:
                if np.hypot(*miss) * plate.pixel_size > _MOST_SHIFT_MM:
                    stray = match
                else:
                    shapes = [shape.moved(*miss.tolist()) for shape in shapes]
        placements.append(Placement(shapes, stray))
    return pose, placements


def match_group(observer: Observer, plate: Plate, pose: Pose, group: Group) -> RegionMatch | None:
    """Where the group fits best near its place, if it surely shows."""
    if not (shapes := _shapes(group, pose, plate)):
        return None
    norm = float(np.linalg.norm([detail.visibility for detail in group.details]))
    parts = []
    for detail, shape in zip(group.details, shapes, strict=True):
        left, top, values = template = shape.template(observer.softness)
        parts.append(
            Patch(left, top, values * (detail.visibility / norm / observer.deviation(shape, template)))
        )
    match = match_region(observer.flat, *join(parts), round(_SEARCH_MM / observer.spectrum.pixel_size))
    # Disks are matched without the eye filter, which lets through half as much noise again.
    if match.height < SEEN * (1.5 if group.kind == "disk" else 1):
        return None
    # A speck of dust can make a match on its own, so most of the details must bear it out.
    dx, dy = np.rint(match.shift).astype(int).tolist()
    shares = [Patch(left + dx, top + dy, values).dot(observer.flat) for left, top, values in parts]
    due = [match.height * (detail.visibility / norm) ** 2 for detail in group.details]
    return match if np.sort(np.divide(shares, due))[(len(parts) - 1) // 2] > 0.4 else None


def _shapes(group: Group, pose: Pose, plate: Plate) -> list[Shape]:
    matrix = pose.matrix
    return [detail.shape.mapped(matrix).moved(-plate.left, -plate.top) for detail in group.details]
