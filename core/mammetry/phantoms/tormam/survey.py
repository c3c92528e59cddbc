"""Looking over a phantom's plate at enrolment: on the first film alone, then on the average of them all."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mammetry.blocks import Image, block_means, blur, grow, sample
from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.phantoms.enrolled import scene_of
from mammetry.phantoms.phantom import Group
from mammetry.phantoms.regions import Click
from mammetry.phantoms.tormam.design import DESIGN
from mammetry.phantoms.tormam.grouping import assign, details_of
from mammetry.registration.landmarks import find_tissue
from mammetry.registration.pose import Points, Pose
from mammetry.visibility.defects import OUTLIER, speck_contrast
from mammetry.visibility.detection import Found, Sizes, detect, round_spots
from mammetry.visibility.plate import Plate, flatten
from mammetry.visibility.shapes import Shape, cover

_SIZES = Sizes(
    point=DESIGN["particles"].sizes[2],
    disk=DESIGN["disk"].sizes[0],
    line_width=DESIGN["filament"].sizes[2],
    line_length=DESIGN["filament"].length,
)
_NEAR_MM = 19.0


class View(NamedTuple):
    """The plate in units of its noise, on the first film's grid from (left, top)."""

    flat: Image
    plate: Image
    empty: Image
    left: int
    top: int


def first_view(film: Film, clicks: Sequence[Click] | None) -> tuple[View, int]:
    """The plate of one film, and the sign of dense things on it, which its disks give away."""
    pixel_size, scene = film.require_pixel_size(), scene_of(film)
    tissue = find_tissue(scene.structure, scene.step).astype(np.float32)

    def in_tissue(points: Points) -> Image:
        return sample(tissue, (points + 0.5) / scene.side - 0.5) > 0.5

    height, width = film.pixels.shape
    plate = flatten(film.pixels, 1, pixel_size, (0, 0, width, height), excluded=in_tissue)
    block = plate.side * pixel_size
    if clicks:
        circles = (Shape(click.x / plate.side, click.y / plate.side, _NEAR_MM / block) for click in clicks)
        plate.drop(~cover(circles, plate.zone_blocks.shape, 0))
    blocks = block_means(plate.flat, plate.side)
    spots = round_spots(blocks, plate.empty_blocks, block) if plate.empty_blocks.any() else []
    zones = plate.zone_blocks * grow(plate.zone_blocks > 0, -3 / block)  # an edge's fringe is no disk
    keys = [(zones[int(y), int(x)], 1 if height > 0 else -1) for (x, y, *_), height in spots]
    votes: dict[tuple[int, int], float] = defaultdict(float)
    for key, spot in zip(keys, spots, strict=True):
        if key[0]:
            votes[key] += (
                min(np.log(abs(spot.visibility) / 6), 2) ** 2
            )  # mottle makes many barely plain spots
    if not votes:
        raise nothing_to_enrol()
    zone, sign = max(votes, key=votes.__getitem__)
    disks = [spot.shape for spot, key in zip(spots, keys, strict=True) if key == (zone, sign)]
    levels = np.abs(cv2.medianBlur(blocks, 3))
    step = np.median([levels[int(disk.y), int(disk.x)] for disk in disks])
    labels = grow(levels > 8 * step + 2, 3 / block)
    plate.drop(labels | (plate.zone_blocks != zone))
    return _trimmed(plate, sign), sign


def nothing_to_enrol() -> FilmRejected:
    return FilmRejected(
        "phantom_not_found",
        "Too few of the phantom's details can be found on the first film. Check the kind of phantom, the "
        "pixel size and any clicks, and put a well-exposed film first.",
    )


def _trimmed(plate: Plate, sign: int) -> View:
    left, top, width, height = cv2.boundingRect(plate.usable.view(np.uint8))
    if not plate.empty_blocks.any():
        raise nothing_to_enrol()
    box = np.s_[top : top + height, left : left + width]
    return View(
        plate.flat[box] * np.float32(sign),
        plate.usable[box],
        plate.pixels(plate.empty_blocks)[box],
        left,
        top,
    )


def average(first: View, films: Sequence[tuple[Plate, Pose]], ratios: Sequence[float]) -> View:
    """The films' plates on the first film's grid, each weighted by how plainly it shows the details."""
    first_pose = films[0][1]
    pixel_size, size = 1 / first_pose.pixels_per_mm, first.flat.shape[::-1]
    layers, covered = [], []
    for plate, pose in films:
        places = first_pose.to_phantom(np.add([(0, 0), (1, 0), (0, 1)], (first.left, first.top)))
        origin, right, down = plate.inside(pose.to_film(places))
        matrix = np.column_stack([right - origin, down - origin, origin])
        layer = cv2.warpAffine(plate.flat, matrix, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        usable = cv2.warpAffine(plate.usable.view(np.uint8), matrix, size, flags=cv2.WARP_INVERSE_MAP).view(
            bool
        )
        usable &= first.plate
        # Pixel sizes may differ, so the films are put in units of their noise over a fixed area.
        layers.append(layer * usable / blur(layer, 0.15 / pixel_size)[usable & first.empty].std())
        covered.append(usable)

    specks = np.array([speck_contrast(layer, first.empty, pixel_size) for layer in layers])
    specks /= np.array(ratios, np.float32)[:, None, None]
    agreed = np.sort(np.abs(specks), axis=0)[(len(layers) - 1) // 2]
    total, weight = np.zeros_like(first.flat), np.zeros_like(first.flat)
    for layer, usable, own, ratio in zip(layers, covered, specks, ratios, strict=True):
        dust = (np.abs(own) - 2 * agreed) * ratio > OUTLIER
        clean = usable & ~grow(dust, 0.2 / pixel_size)
        total += np.float32(ratio) * layer * clean
        weight += np.float32(ratio**2) * clean
    return first._replace(flat=total / np.sqrt(weight + np.float32(1e-9)))


def find_details(view: View, pixel_size: float) -> dict[str, list[Found]]:
    """Every detail on the plate, by shape, in mm from the first film's corner."""
    matrix = pixel_size * np.array([[1, 0, view.left], [0, 1, view.top]])
    found = detect(view.flat, view.plate, view.empty, pixel_size, _SIZES)
    return {
        shape: [Found(at.mapped(matrix), height) for at, height in items] for shape, items in found.items()
    }


def make_groups(found: dict[str, list[Found]], clicks: list[Click], origin: Points) -> list[Group]:
    """The group of each click. Clicks and details are in mm from the first film's corner."""
    x, y = origin.tolist()
    groups = []
    for click, members in zip(clicks, assign(found, clicks), strict=True):
        centred = [Found(shape.moved(-x, -y), height) for shape, height in members]
        details = details_of(centred, click.kind, click.group)
        groups.append(Group(kind=click.kind, name=click.group, x=click.x - x, y=click.y - y, details=details))
    return groups
