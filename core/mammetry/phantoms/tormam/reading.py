"""Reading a registered film: each group is matched, dust is wiped off, and each detail's d' is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, block_means, grow, sample
from mammetry.errors import FilmRejected
from mammetry.phantoms.phantom import Group
from mammetry.registration.adjustment import RegionMatch, adjust, match_region
from mammetry.registration.landmarks import TISSUE, Landmarks
from mammetry.registration.pose import Points, Pose
from mammetry.visibility.defects import OUTLIER, dead_lines, find_defects, speck_contrast
from mammetry.visibility.detection import Found, round_spots
from mammetry.visibility.noise import NoiseSpectrum
from mammetry.visibility.observer import Observer
from mammetry.visibility.plate import Plate, flatten
from mammetry.visibility.shapes import Patch, Shape, cover, join

SEEN = 6.0
"""The response at which a group's best match is surely the group, and not noise."""
MOST_SHIFT_MM = 0.35
"""How far a group may lie from its rigid place, as when the phantom's layers shift in perspective."""
_SEARCH_MM = 0.8
_BORDER_MM = 14.0
_UNPLACED_MM = 3.0
_LEAST_CLEAR = 0.7


@dataclass(frozen=True, eq=False)
class GroupReading:
    """Places are pixels of the plate."""

    group: Group
    click: Points
    shapes: list[Shape]
    visibilities: NDArray[np.float64]
    """NaN for a detail that is hidden or off the plate."""
    on_plate: bool
    lift: float
    """How far the surroundings of its details stand above the plate, in units of the noise."""
    stray: RegionMatch | None
    """A sure match too far from the rigid place to be followed."""

    @property
    def expected(self) -> NDArray[np.float64]:
        return np.array([detail.visibility for detail in self.group.details])

    def unflattered(self, share: float) -> Self:
        """As fresh noise would give it, on a film that had this share in finding the details."""
        flattery = np.array([detail.flattery for detail in self.group.details])
        return replace(self, visibilities=self.visibilities - share * flattery)

    @property
    def response(self) -> tuple[float, float]:
        """The d' of the group as a whole: on this film, and as enrolled."""
        known = np.isfinite(self.visibilities)
        norm = float(np.linalg.norm(self.expected[known]))
        return float(self.visibilities[known] @ self.expected[known]) / norm if norm else 0.0, norm


@dataclass(frozen=True, eq=False)
class Reading:
    pose: Pose
    plate: Plate
    observer: Observer
    groups: list[GroupReading]
    defects: list[Shape]
    """Dead lines, then dust and dead pixels."""
    specks: Image
    """The speck contrast of each pixel, before dust was wiped off."""
    spots: list[Found]
    """Every plain round spot, enrolled or not, in blocks."""


def plate_under(
    film: Image,
    sign: int,
    pose: Pose,
    groups: Sequence[Group],
    landmarks: Landmarks,
    border: float = _BORDER_MM,
) -> Plate:
    shapes = [
        shape.mapped(pose.matrix)
        for group in groups
        for shape in [detail.shape for detail in group.details] or [Shape(group.x, group.y, _UNPLACED_MM)]
    ]
    places = np.concatenate(
        [pose.to_film([(group.x, group.y) for group in groups]), [shape[:2] for shape in shapes]]
    )
    border, size = border * pose.pixels_per_mm, film.shape[::-1]
    left, top = np.clip(places.min(axis=0) - border, 0, size).astype(int).tolist()
    right, bottom = np.clip(places.max(axis=0) + border, 0, size).astype(int).tolist()
    if min(right - left, bottom - top) < 20 * pose.pixels_per_mm:
        raise outside_field()

    def in_tissue(points: Points) -> Image:
        return landmarks.part_at(pose.to_phantom(points)) >= TISSUE

    return flatten(film, sign, 1 / pose.pixels_per_mm, (left, top, right, bottom), shapes, in_tissue)


def outside_field() -> FilmRejected:
    return FilmRejected(
        "phantom_not_found",
        "Too few of the phantom's groups can be measured: they are outside the field, covered or saturated. "
        "Reposition the phantom and repeat the exposure.",
    )


def read(film: Image, sign: int, pose: Pose, groups: Sequence[Group], landmarks: Landmarks) -> Reading:
    plate = plate_under(film, sign, pose, groups, landmarks)
    lines = dead_lines(plate.flat, plate.usable)
    if lines:
        plate.wipe(cover(lines, plate.flat.shape, 0))
    specks = speck_contrast(plate.flat, plate.pixels(plate.empty_blocks), plate.pixel_size)
    contrast = np.maximum(np.abs(specks), np.abs(plate.flat))
    plate.empty_blocks[grow(block_means(contrast > OUTLIER, plate.side) > 0, 1)] = False
    observer = _observer(plate)

    matches = [_match(observer, group, _shapes(group, pose, plate)) for group in groups]
    if _keep_own_zones(plate, plate.inside(pose.to_film([(group.x, group.y) for group in groups])), matches):
        observer = _observer(plate)
    corner = np.array([plate.left, plate.top])
    coarse, pose = (
        pose,
        adjust(pose, [match._replace(centre=match.centre + corner) for match in matches if match]),
    )

    shapes, strays = [], []
    for group, match in zip(groups, matches, strict=True):
        shift, far = np.zeros(2), False
        if match:
            rigid = pose.to_film(coarse.to_phantom(match.centre + corner)) - (match.centre + corner)
            miss = match.shift - rigid
            # Following every match would let noise choose the place, and so inflate the visibility.
            if miss @ match.information @ miss > 14:
                far = bool(np.hypot(*miss) * plate.pixel_size > MOST_SHIFT_MM)
                shift = shift if far else miss
        shapes.append([shape.moved(*shift.tolist()) for shape in _shapes(group, pose, plate)])
        strays.append(match if far else None)

    blocks = block_means(plate.flat, plate.side)
    spots = round_spots(blocks, plate.empty_blocks, plate.side * plate.pixel_size)
    allowed = [
        pair for group, own in zip(groups, shapes, strict=True) for pair in _allowed(group, own, specks)
    ]
    dust, defects = find_defects(contrast, allowed, plate.pixel_size)
    plate.wipe(dust)
    inland = grow(plate.zone_blocks > 0, -4)  # sharpening leaves a fringe along an edge, which is no dust
    defects = [defect for defect in defects if plate.at(inland, defect.x, defect.y)]

    readings = []
    for group, own, stray in zip(groups, shapes, strays, strict=True):
        click = plate.inside(pose.to_film((group.x, group.y)))
        visibilities = np.array([_visibility(observer, plate, shape) for shape in own])
        spread = np.concatenate([shape.spread(12) for shape in own] or [click[None]])
        on_plate = all(plate.at(plate.zone_blocks, x, y) for x, y in spread.tolist())
        places = np.array([own])[..., :2] if own else click[None, None]
        lift = float(np.abs(sample(plate.flat, places) - sample(observer.image, places)).max())
        readings.append(GroupReading(group, click, own, visibilities, on_plate, lift, stray))
    return Reading(pose, plate, observer, readings, lines + defects, specks, spots)


def _shapes(group: Group, pose: Pose, plate: Plate) -> list[Shape]:
    matrix = pose.matrix
    return [detail.shape.mapped(matrix).moved(-plate.left, -plate.top) for detail in group.details]


def _observer(plate: Plate) -> Observer:
    if not plate.empty_blocks.any():
        raise outside_field()
    spectrum = NoiseSpectrum.measure(
        plate.flat, plate.pixels(plate.empty_blocks) & plate.usable, plate.pixel_size
    )
    return Observer(plate.flat, spectrum)


def _match(observer: Observer, group: Group, shapes: list[Shape]) -> RegionMatch | None:
    if not shapes:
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


def _keep_own_zones(plate: Plate, clicks: Points, matches: Sequence[RegionMatch | None]) -> bool:
    """Drop the zones in which no group shows, such as a collimator's shadow. True if there were any."""
    zones = [int(plate.at(plate.zone_blocks, *match.centre)) for match in matches if match]
    if not any(zones):
        zones = [int(plate.at(plate.zone_blocks, *click)) for click in clicks]
        zones = [max(zones, key=lambda zone: zones.count(zone) if zone else 0)]
    foreign = (plate.zone_blocks > 0) & ~np.isin(plate.zone_blocks, zones)
    if not foreign.any():
        return False
    plate.drop(foreign)
    return True


def _allowed(group: Group, shapes: list[Shape], specks: Image) -> list[tuple[Shape, float]]:
    """The speck contrast that each detail may have. Medians set it, so that dust cannot vouch for itself."""
    if not shapes:
        return []
    levels = np.median(sample(specks, np.array([shape.spread(31) for shape in shapes])), axis=1)
    if group.kind != "particles":
        return list(zip(shapes, (2 * levels).tolist(), strict=True))
    expected = np.array([detail.visibility for detail in group.details])
    levels = expected * np.sort(levels / expected)[(len(levels) - 1) // 2]
    # Where the enrolled particles show, a speck like them is one that enrolment missed.
    x, y = np.array(shapes)[:, :2].T
    whole = Shape(x.mean(), y.mean(), 1.3 * np.hypot(x - x.mean(), y - y.mean()).max())
    return [*zip(shapes, (1.5 * levels).tolist(), strict=True), (whole, 1.5 * float(np.median(levels)))]


def _visibility(observer: Observer, plate: Plate, shape: Shape) -> float:
    template = shape.template(observer.softness)
    under, values = template.on(plate.usable)
    clear = float(np.sum(values**2, where=under) / np.sum(template.values**2))
    if clear < _LEAST_CLEAR:
        return np.nan
    return template.dot(observer.image) / observer.deviation(shape, template) / clear
