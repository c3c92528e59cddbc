"""Sorting the details that were found into groups: by a site's clicks, or by what lies together."""

import numpy as np
from numpy.typing import NDArray

from mammetry.phantoms.phantom import Detail
from mammetry.phantoms.regions import GROUPS, Click
from mammetry.phantoms.tormam.design import DESIGN, Design
from mammetry.visibility.detection import PLAIN, THRESHOLDS, Found
from mammetry.visibility.flattery import flattery

_CLUSTER_MM = 5.0
_SURE = 4.4
_LEAST_SURE, _LEAST_FAINT = 3, 9
"""Noise puts about 0.08 sure points and 2 faint ones in a cluster's circle."""
_NEIGHBOUR_MM = 10.0


def assign(found: dict[str, list[Found]], clicks: list[Click]) -> list[list[Found]]:
    """The details of each click's group. Clicks and details are in mm."""
    members: dict[Click, list[Found]] = {}
    for kind, design in DESIGN.items():
        own, items = [click for click in clicks if click.kind == kind], found[design.shape]
        if not own or not items:
            continue
        distances = np.linalg.norm(_places(items)[:, None] - [(click.x, click.y) for click in own], axis=2)
        if design.number is None:
            nearest = np.where(distances.min(axis=1) <= design.reach, distances.argmin(axis=1), -1)
            groups = [cluster([items[i] for i in np.flatnonzero(nearest == n)]) for n in range(len(own))]
        else:
            groups = _share_out(items, distances, design, design.number)
        members.update(zip(own, groups, strict=True))
    return [members.get(click, []) for click in clicks]


def propose_clicks(found: dict[str, list[Found]]) -> list[Click]:
    """A click in the middle of each group, named in order of visibility."""
    sure = _places([point for point in found["point"] if point.visibility >= _SURE])
    groups = {
        kind: _neighbourhoods([item for item in found[design.shape] if not _among(item, sure)], design.number)
        for kind, design in DESIGN.items()
        if design.number
    }
    solid = [
        item.shape.spread(21) for own in groups.values() for group in own if len(group) > 2 for item in group
    ]
    taken = np.reshape(solid, (-1, 2))
    points = [item for item in found["point"] if np.all(np.hypot(*(taken - item.shape[:2]).T) > 1)]
    groups["particles"] = _clusters(points)
    clicks = []
    for kind, names in GROUPS["tormam"].items():
        ranked = sorted(groups[kind], key=lambda group: -np.mean([item.visibility for item in group[:5]]))
        for name, group in zip(names, ranked, strict=False):
            clicks.append(Click(kind, name, *_places(group).mean(axis=0).tolist()))
    return clicks


def details_of(members: list[Found], kind: str, name: str) -> list[Detail]:
    """A group's details from top to bottom, given what was found, in mm."""
    if not members:
        return []
    design = DESIGN[kind]
    size = design.sizes[GROUPS["tormam"][kind].index(name)]
    heights, threshold = [member.visibility for member in members], THRESHOLDS[design.shape]
    if design.number is None and min(heights) >= _SURE:
        threshold = _SURE
    excess = flattery(
        heights,
        threshold,
        freedoms=4 if design.shape == "line" else 2,
        spread=design.spread,
        missed=None if design.number is None else design.number - len(members),
    )
    details = [
        Detail(
            **(at if design.shape == "disk" else at._replace(radius=size / 2))._asdict(),
            visibility=max(height - luck, 0.1),
            flattery=luck,
        )
        for (at, height), luck in zip(members, excess, strict=True)
    ]
    return sorted(details, key=lambda detail: (detail.y, detail.x))


def _places(items: list[Found]) -> NDArray[np.float64]:
    return np.array([(item.shape.x, item.shape.y) for item in items]).reshape(-1, 2)


def _among(item: Found, points: NDArray[np.float64]) -> bool:
    """Whether a faint line or disk lies among particles, which may be all there is to it."""
    near = np.linalg.norm(points[:, None] - item.shape.spread(9), axis=2).min(axis=1) < 2
    return item.visibility < PLAIN and int(near.sum()) >= _LEAST_SURE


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


def cluster(points: list[Found], doubt: float = 1.0) -> list[Found]:
    """The points that make one group of particles, without dust and without strays of the noise.

    ``doubt`` multiplies the number of points that it takes.
    """
    if len(points) < _LEAST_SURE:
        return []
    places, heights = _places(points), np.array([point.visibility for point in points])
    sure, plain = heights >= _SURE, heights > _SURE + 1
    core = np.linalg.norm(places[:, None] - places, axis=2) < _CLUSTER_MM
    core = core[(core @ (1 + 3 * sure)).argmax()]
    core = np.linalg.norm(places - places[core].mean(axis=0), axis=1) < _CLUSTER_MM
    faint = not (core & sure).any() or np.median(heights[core & sure]) < _SURE + 2
    if faint and core @ (1 + 1.5 * sure) >= _LEAST_FAINT * doubt:
        kept = core
    elif np.count_nonzero(core & sure) >= _LEAST_SURE * (1 if (core & plain).sum() > 1 else doubt):
        kept = core & sure
    else:
        return []
    distances = np.linalg.norm(places - places[kept].mean(axis=0), axis=1)
    kept |= plain & (distances < 3 * np.median(distances[kept]))
    kept &= heights < 3 * np.median(heights[kept])
    return [points[index] for index in np.flatnonzero(kept)]


def _clusters(points: list[Found]) -> list[list[Found]]:
    groups = []
    points = points[:2000]
    places = _places(points)
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    weights = np.array([1 + 3 * (point.visibility >= _SURE) for point in points])
    while (
        len(points)
        and (crowds := ((distances < _CLUSTER_MM) @ weights) * (weights > 0)).max() >= _LEAST_FAINT
    ):
        members = (weights > 0) & (distances[crowds.argmax()] < DESIGN["particles"].reach)
        weights[members] = 0
        # Anywhere on the plate, noise crowds more than it does near a click.
        if group := cluster([points[index] for index in np.flatnonzero(members)], doubt=1.4):
            groups.append(group)
    return groups


def _neighbourhoods(items: list[Found], count: int) -> list[list[Found]]:
    """Groups of two to ``count``, by joining the closest and most alike first."""
    paths = [item.shape._replace(radius=0).spread(7) for item in items]
    pairs = []
    for i, j in zip(*np.triu_indices(len(items), 1), strict=True):
        if (gap := np.linalg.norm(paths[i][:, None] - paths[j], axis=2).min()) < _NEIGHBOUR_MM:
            unlike = abs(np.log(items[i].visibility / items[j].visibility))
            pairs.append((gap + _NEIGHBOUR_MM * unlike, int(i), int(j)))
    group_of = [frozenset([index]) for index in range(len(items))]
    for cost, first, second in sorted(pairs):
        if cost < 1.4 * _NEIGHBOUR_MM and len(joined := group_of[first] | group_of[second]) <= count:
            for index in joined:
                group_of[index] = joined
    return [[items[i] for i in sorted(group)] for group in dict.fromkeys(group_of) if len(group) > 1]
