"""Reading a registered film: each group is matched, dust is wiped off, and each detail's d' is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, block_means, grow, sample
from mammetry.errors import FilmRejected
from mammetry.phantoms.phantom import Group
from mammetry.phantoms.tormam.alignment import Placement, align, match_group
from mammetry.registration.adjustment import RegionMatch
from mammetry.registration.landmarks import TISSUE, Landmarks
from mammetry.registration.pose import Points, Pose
from mammetry.visibility.defects import OUTLIER, dead_lines, find_defects, speck_contrast
from mammetry.visibility.detection import Found, round_spots
from mammetry.visibility.noise import NoiseSpectrum
from mammetry.visibility.observer import Observer
from mammetry.visibility.plate import BLOCK_MM, Plate, flatten
from mammetry.visibility.shapes import Shape, cover

_BORDER_MM = 14.0
_UNPLACED_MM = 3.0
_FRINGE_MM = 4.0
_LEAST_CLEAR = 0.7
_MOST_CLIPPED = 0.05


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
    _check_range(film, plate)
    specks = speck_contrast(plate.flat, plate.pixels(plate.empty_blocks), plate.pixel_size)
    contrast = np.maximum(np.abs(specks), np.abs(plate.flat))
    plate.empty_blocks[grow(block_means(contrast > OUTLIER, plate.side) > 0, 1)] = False
    observer = _observer(plate)

    matches = [match_group(observer, plate, pose, group) for group in groups]
    if _keep_own_zones(plate, plate.inside(pose.to_film([(group.x, group.y) for group in groups])), matches):
        observer = _observer(plate)
    pose, placements = align(pose, plate, groups, matches)

    spots = round_spots(
        block_means(plate.flat, plate.side), plate.empty_blocks, plate.side * plate.pixel_size
    )
    dust = _wipe_dust(plate, specks, contrast, groups, placements)
    readings = [
        _read_group(observer, plate, group, plate.inside(pose.to_film((group.x, group.y))), placement)
        for group, placement in zip(groups, placements, strict=True)
    ]
    return Reading(pose, plate, observer, readings, lines + dust, specks, spots)


def _check_range(film: Image, plate: Plate) -> None:
    """Clipping hides noise and details alike, so nothing measured through it would be true."""
    values = film[plate.top :: 8, plate.left :: 8][np.nonzero(plate.usable[::8, ::8])]
    if len(values) and max(np.mean(values == values.min()), np.mean(values == values.max())) > _MOST_CLIPPED:
        raise FilmRejected(
            "saturated",
            "The film's values are clipped under the phantom. The detector was saturated, or the image was "
            "exported through a display window.",
        )


def _wipe_dust(
    plate: Plate, specks: Image, contrast: Image, groups: Sequence[Group], placements: Sequence[Placement]
) -> list[Shape]:
    allowed = [
        pair
        for group, placement in zip(groups, placements, strict=True)
        for pair in _allowed(group, placement.shapes, specks)
    ]
    mask, defects = find_defects(contrast, allowed, plate.pixel_size)
    plate.wipe(mask)
    # Sharpening and the tissue leave a fringe along the plate's edge. It is wiped too, but it is no dust.
    inland = grow(plate.zone_blocks > 0, -_FRINGE_MM / BLOCK_MM)
    return [defect for defect in defects if plate.at(inland, defect.x, defect.y)]


def _read_group(
    observer: Observer, plate: Plate, group: Group, click: Points, placement: Placement
) -> GroupReading:
    shapes = placement.shapes
    spread = np.concatenate([shape.spread(12) for shape in shapes] or [click[None]])
    middles = np.array([shapes])[..., :2] if shapes else click[None, None]
    return GroupReading(
        group,
        click,
        shapes,
        visibilities=np.array([_visibility(observer, plate, shape) for shape in shapes]),
        on_plate=all(plate.at(plate.zone_blocks, x, y) for x, y in spread.tolist()),
        lift=float(np.abs(sample(plate.flat, middles) - sample(observer.image, middles)).max()),
        stray=placement.stray,
    )


def _observer(plate: Plate) -> Observer:
    if not plate.empty_blocks.any():
        raise outside_field()
    spectrum = NoiseSpectrum.measure(
        plate.flat, plate.pixels(plate.empty_blocks) & plate.usable, plate.pixel_size
    )
    return Observer(plate.flat, spectrum)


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
