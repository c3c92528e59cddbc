"""Whether a film that registers really shows the enrolled phantom.

A detail that is merely absent is a finding, and scores 0. One that has moved belongs to another phantom.
"""

import numpy as np

from mammetry.errors import FilmRejected
from mammetry.phantoms.enrolled import not_found
from mammetry.phantoms.tormam.alignment import SEEN
from mammetry.phantoms.tormam.reading import GroupReading, Reading
from mammetry.registration.search import Fit
from mammetry.visibility.crowds import crowds
from mammetry.visibility.shapes import Shape

_DUE = 8.0
"""The expected response at which a group cannot be missed by chance."""
_MISSING = 0.35
_LEAST_GROUPS = 3
_LEAST_TISSUE_MM2 = 1500.0
_SOUND_EXPOSURE = 0.93


def relative_response(reading: Reading, kind: str | None = None) -> float:
    """How plainly the groups show, against the enrolment films: the median over those that do show.

    It is 0 if none does, or if fewer than three of the ``kind`` that is asked for do.
    """
    responses = [group.response for group in reading.groups if kind in (None, group.group.kind)]
    ratios = [seen / enrolled for seen, enrolled in responses if seen > SEEN]
    return float(np.median(ratios)) if len(ratios) >= (3 if kind else 1) else 0.0


def check_identity(reading: Reading, fit: Fit) -> None:
    ratio = relative_response(reading)
    shown = [group for group in reading.groups if group.response[0] > SEEN]
    due = [group for group in reading.groups if ratio * group.response[1] > _DUE]
    missing = [group for group in due if group.response[0] < _MISSING * ratio * group.response[1]]
    same_tissue = fit.tissue.evidence > 10 and fit.tissue.correlation > 0.4

    if not same_tissue:
        solid = [group for group in due if group.group.kind != "particles"]
        if len(shown) < _LEAST_GROUPS or sum(group in missing for group in solid) > len(solid) / 3:
            raise not_found()
    if _disks_moved(reading) or sum(_strayed(group, ratio) for group in due) > 1:
        raise _other("its filaments or disks lie in other places, so it has another layout")
    if _particles_moved(reading, ratio):
        raise _other("its particles lie in other places, so it is another copy")
    # With no detail to vouch for it, only a sound exposure shows that the details are gone and not just lost.
    seen, enrolled = np.array([group.response for group in reading.groups]).T
    vouched = seen @ enrolled >= SEEN * np.linalg.norm(enrolled)
    if not vouched and sum(spot.visibility > 0 for spot in reading.spots) > 1:
        raise _other("its only details lie in other places, so it has another layout")
    if not vouched and fit.tissue.correlation < _SOUND_EXPOSURE:
        raise FilmRejected(
            "phantom_not_found",
            "The exposure is so noisy that none of the details shows, so the phantom cannot be identified. "
            "Check the dose and repeat it.",
        )
    same_particles = any(group.group.kind == "particles" and group not in missing for group in shown)
    if fit.tissue.area > _LEAST_TISSUE_MM2 and not same_tissue and not same_particles:
        raise _other("its breast-like part differs, so it is another copy")


def _other(cause: str) -> FilmRejected:
    return FilmRejected(
        "phantom_not_found",
        f"The film shows a phantom like the enrolled one, but {cause}. "
        "Enrol this phantom, or name the right one.",
    )


def _sure(group: GroupReading) -> bool:
    """Whether the group was plain enough at enrolment for its details' places to be beyond doubt."""
    return bool(np.median([detail.flattery / detail.visibility for detail in group.group.details]) < 0.06)


def _gone(group: GroupReading, ratio: float) -> bool:
    """Much blur leaves little of the particles, but not nothing."""
    return bool(np.nanmedian(group.visibilities) < max(1, 0.1 * ratio * np.median(group.expected)))


def _strayed(group: GroupReading, ratio: float) -> bool:
    """Whether a group of filaments or disks shows in full a little way from its place, and not at it."""
    if group.stray is None or group.group.kind == "particles" or not _sure(group):
        return False
    return group.stray.height > 0.6 * ratio * group.response[1] > 0.75 * group.response[0]


def _disks_moved(reading: Reading) -> bool:
    """Whether plain round spots lie where none was enrolled, and the plainest enrolled disks are gone."""
    plate = reading.plate
    disks = [group for group in reading.groups if group.group.kind == "disk" and group.response[1]]
    plainest = sorted(disks, key=lambda group: -group.response[1])[:3]
    present = sum(np.count_nonzero(group.visibilities > SEEN) for group in plainest)
    measured = sum(np.count_nonzero(np.isfinite(group.visibilities)) for group in plainest)
    known = [(*shape[:2], _reach_mm(group)) for group in reading.groups for shape in group.shapes]
    x, y, reach = np.array(known).reshape(-1, 3).T
    bright = (np.multiply(spot.shape[:2], plate.side) for spot in reading.spots if spot.visibility > 0)
    strangers = sum(np.all(np.hypot(x - at[0], y - at[1]) * plate.pixel_size > reach) for at in bright)
    return bool(strangers >= 5 and present < measured / 2)


def _reach_mm(group: GroupReading) -> float:
    """How far from a detail's middle a round spot is its own doing. Filaments make one where they meet."""
    return 6.0 if group.group.kind == "filament" and group.response[0] > SEEN else 1.5


def _particles_moved(reading: Reading, ratio: float) -> bool:
    """Whether specks crowd where a group's own particles are absent, beyond the film's dust and noise."""
    plate = reading.plate
    particles = [group for group in reading.groups if group.group.kind == "particles" and group.response[1]]
    # Faint groups may have been enrolled in part or by chance, so only the two plainest can tell.
    absent = [group for group in sorted(particles, key=lambda group: group.group.name)[:2] if _sure(group)]
    if not absent or not all(_gone(group, ratio) for group in absent):
        return False
    circles = []
    for group in absent:
        places = np.array(group.shapes)[:, :2]
        x, y = places.mean(axis=0)
        circles.append(Shape(x, y, max(np.hypot(*(places - (x, y)).T).max(), 4 / plate.pixel_size)))
    others = [shape for group in reading.groups if group not in absent for shape in group.shapes]
    return any(len(crowd) for crowd in crowds(reading.specks, plate, circles, others, chance=1e-6))
