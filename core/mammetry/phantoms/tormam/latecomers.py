"""Particles that were too faint to enrol, but show on a better film and must not then be graded 0."""

import numpy as np

from mammetry.phantoms.phantom import Group
from mammetry.phantoms.tormam.grouping import cluster, details_of
from mammetry.phantoms.tormam.reading import Reading
from mammetry.visibility.crowds import crowds
from mammetry.visibility.detection import Found
from mammetry.visibility.shapes import Shape

_REACH_MM = 6.5


def latecomers(reading: Reading, most: float) -> dict[int, Group]:
    """By their place in the reading, the groups without enrolled particles that now have some.

    Particles with a d' over ``most`` on this film would have been found at enrolment, so they are dirt.
    """
    plate, pose = reading.plate, reading.pose
    bare = {
        index: group
        for index, group in enumerate(reading.groups)
        if group.group.kind == "particles" and not group.shapes and group.on_plate
    }
    if not bare:
        return {}
    circles = [Shape(group.click[0], group.click[1], _REACH_MM / plate.pixel_size) for group in bare.values()]
    known = [shape for group in reading.groups for shape in group.shapes]
    groups = {}
    for (index, group), crowd in zip(
        bare.items(), crowds(reading.specks, plate, circles, known, chance=1e-4), strict=True
    ):
        places = (pose.to_phantom(np.add(speck[:2], (plate.left, plate.top))) for speck, _ in crowd)
        members = cluster(
            [Found(Shape(x, y, 0), height) for (x, y), (_, height) in zip(places, crowd, strict=True)]
        )
        details = details_of(members, "particles", group.group.name)
        if details and np.mean([detail.visibility for detail in details]) < most:
            groups[index] = group.group.model_copy(update={"details": details})
    return groups
