"""Sorting the details that were found into groups: by a site's clicks, or by what lies together."""

import numpy as np
from numpy.typing import NDArray

from mammetry.phantoms.regions import GROUPS, Click
from mammetry.phantoms.tormam.design import DESIGN, Design
from mammetry.visibility.detection import THRESHOLDS, Found

_CLUSTER_MM = 5.0
_LEAST_PARTICLES = 3
_NEIGHBOUR_MM = 10.0


def assign(found: dict[str, list[Found]], clicks: list[Click]) -> list[list[Found]]:
    """The details of each click's group. Clicks and details are in mm."""
    members: dict[Click, list[Found]] = {}
    for kind, design in DESIGN.items():
        own, items = [click for click in clicks if click.kind == kind], found[design.shape]
        if not own or not items:
            continue
        distances = np.linalg.norm(_places(items)[:, None] - [(click.x, click.y) for click in own], axis=2)
        if design.count is None:
            nearest = np.where(distances.min(axis=1) <= design.reach, distances.argmin(axis=1), -1)
            groups = [_cluster([items[i] for i in np.flatnonzero(nearest == n)]) for n in range(len(own))]
        else:
            groups = _share_out(items, distances, design, design.count)
        members.update(zip(own, groups, strict=True))
    return [members.get(click, []) for click in clicks]


def propose_clicks(found: dict[str, list[Found]]) -> list[Click]:
    """A click in the middle of each group, named in order of visibility."""
    clicks = []
    for kind, design in DESIGN.items():
        # Anywhere on the plate, noise reaches higher than it does near a click.
        left = [item for item in found[design.shape] if item.visibility > THRESHOLDS[design.shape] + 0.2]
        groups = _clusters(left) if design.count is None else _neighbourhoods(left, design.count)
        groups.sort(key=lambda group: -np.mean([item.visibility for item in group[:5]]))
        for name, group in zip(GROUPS["tormam"][kind], groups, strict=False):
            clicks.append(Click(kind, name, *_places(group).mean(axis=0).tolist()))
    return clicks


def _places(items: list[Found]) -> NDArray[np.float64]:
    return np.array([(item.shape.x, item.shape.y) for item in items]).reshape(-1, 2)


def _share_out(
    items: list[Found], distances: NDArray[np.float64], design: Design, count: int
) -> list[list[Found]]:
    """At most ``count`` details to a click, near ones and sure ones first."""
    from scipy.optimize import linear_sum_assignment

    sureness = np.minimum([item.visibility - THRESHOLDS[design.shape] for item in items], 2)[:, None]
    worth = np.where(distances <= design.reach, 1.1 + sureness - (distances / design.reach) ** 2, 0)
    groups: list[list[Found]] = [[] for _ in distances.T]
    for index, slot in zip(*linear_sum_assignment(worth.repeat(count, axis=1), maximize=True), strict=True):
        if worth[index, slot // count] > 0:
            groups[slot // count].append(items[index])
    return groups


def _cluster(points: list[Found]) -> list[Found]:
    """The points that make one group of particles, without dust and without strays of the noise."""
    if len(points) < _LEAST_PARTICLES:
        return []
    heights = np.array([point.visibility for point in points])
    points = [point for point in points if point.visibility < 3 * np.median(heights)]
    distances = np.linalg.norm(_places(points) - np.median(_places(points), axis=0), axis=1)
    if np.count_nonzero(distances < _CLUSTER_MM) < _LEAST_PARTICLES:
        return []
    reach = max(2 * np.median(distances), 2.0)
    return [
        point
        for point, distance in zip(points, distances, strict=True)
        if distance <= reach or (point.visibility > 5.5 and distance <= 1.5 * reach)
    ]


def _clusters(points: list[Found]) -> list[list[Found]]:
    groups = []
    points = points[:2000]
    places = _places(points)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    free = np.ones(len(points), bool)
    while free.any():
        crowds = np.where(free, np.count_nonzero((distances < _CLUSTER_MM) & free, axis=1), 0)
        if crowds.max() <= _LEAST_PARTICLES:
            break
        members = free & (distances[crowds.argmax()] < DESIGN["particles"].reach)
        free &= ~members
        if group := _cluster([points[i] for i in np.flatnonzero(members)]):
            groups.append(group)
    return groups


def _neighbourhoods(items: list[Found], count: int) -> list[list[Found]]:
    """Groups of two to ``count``, by joining the closest and most alike first."""
    along = np.linspace(-1, 1, 5)[:, None]
    paths = [(item.shape.x, item.shape.y) + along * (item.shape.dx, item.shape.dy) for item in items]
    pairs = []
    for i, j in zip(*np.triu_indices(len(items), 1), strict=True):
        if (gap := np.linalg.norm(paths[i][:, None] - paths[j], axis=2).min()) < _NEIGHBOUR_MM:
            unlike = abs(np.log(items[i].visibility / items[j].visibility))
            pairs.append((gap + _NEIGHBOUR_MM * unlike, int(i), int(j)))
    group_of = [frozenset([index]) for index in range(len(items))]
    for cost, i, j in sorted(pairs):
        if cost < 1.4 * _NEIGHBOUR_MM and len(joined := group_of[i] | group_of[j]) <= count:
            for index in joined:
                group_of[index] = joined
    return [[items[i] for i in sorted(group)] for group in dict.fromkeys(group_of) if len(group) > 1]
