"""The last step of registration: each region is matched on its own, and the pose is fitted to them all."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import Image, crop, summit
from mammetry.registration.pose import Points, Pose

_LEAST_ERROR_MM = 0.01
_COARSE_ERROR_MM = 0.2
_LEVER_MM = 50.0


class RegionMatch(NamedTuple):
    """Where a region's template fits best. Lengths are pixels."""

    centre: Points
    shift: Points
    height: float
    """The response there, in standard deviations."""
    information: NDArray[np.float64]
    """The inverse covariance of the shift. Parallel lines say nothing about a shift along them."""


def match_region(image: Image, left: int, top: int, template: Image, reach: int) -> RegionMatch:
    """Slide a template, scaled to a response of unit variance, up to ``reach`` pixels from (left, top)."""
    height, width = template.shape
    around = crop(image, left - reach, top - reach, width + 2 * reach, height + 2 * reach)
    surface = cv2.matchTemplate(around, template, cv2.TM_CCORR)
    _, best, _, (x, y) = cv2.minMaxLoc(surface[1:-1, 1:-1])
    near = surface[y : y + 3, x : x + 3].astype(float)
    twist = (near[0, 2] + near[2, 0] - near[0, 0] - near[2, 2]) / 4
    bend = np.array(
        [[2 * best - near[1, 0] - near[1, 2], twist], [twist, 2 * best - near[0, 1] - near[2, 1]]]
    )
    sizes, axes = np.linalg.eigh(bend * max(best, 0))
    return RegionMatch(
        np.array([left + (width - 1) / 2, top + (height - 1) / 2]),
        np.subtract(summit(surface, x + 1, y + 1), reach, dtype=float),
        best,
        axes @ np.diag(sizes.clip(1e-6)) @ axes.T,
    )


def adjust(pose: Pose, matches: Sequence[RegionMatch]) -> Pose:
    """The rigid pose, with scale, that best explains the matches. A match that disagrees is discounted."""
    if not matches:
        return pose
    per_mm = pose.pixels_per_mm
    centre = np.mean([match.centre for match in matches], axis=0)
    arms = (np.array([match.centre for match in matches]) - centre) / (_LEVER_MM * per_mm)
    effects = np.array([[[1, 0, x, -y], [0, 1, y, x]] for x, y in arms])
    shifts = np.array([match.shift for match in matches])
    covariances = np.linalg.inv([match.information for match in matches])
    change = np.zeros(4)
    # Start by allowing every match a wide error, so that no single one decides which others are wrong.
    for error in np.geomspace(_COARSE_ERROR_MM, _LEAST_ERROR_MM, 8):
        weights = np.linalg.inv(covariances + np.eye(2) * (error * per_mm) ** 2)
        misses = shifts - effects @ change
        weights /= 1 + np.einsum("ni,nij,nj->n", misses, weights, misses)[:, None, None] / 6
        pulls = effects.transpose(0, 2, 1) @ weights
        normal = (pulls @ effects).sum(axis=0) + np.eye(4) / (_COARSE_ERROR_MM * per_mm) ** 2
        change = np.linalg.solve(normal, np.einsum("nij,nj->i", pulls, shifts))
    swell, turn = change[2:] / (_LEVER_MM * per_mm)
    linear, matrix = np.array([[1 + swell, -turn], [turn, 1 + swell]]), pose.matrix
    shift = linear @ (matrix[:, 2] - centre) + centre + change[:2]
    return Pose.from_matrix(np.column_stack([linear @ matrix[:, :2], shift]))
