"""The search for a phantom's pose: any rotation, either hand, either polarity, and a wide range of scales.

Blobs on the film are paired with the landmarks' anchors by the likeness of their surroundings. Each good
pair gives a pose, which is then fitted to more and more of the landmarks and judged on them all.
"""

import math
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from mammetry.blocks import sample
from mammetry.registration.landmarks import DETAILS, TISSUE, Landmarks
from mammetry.registration.pairs import guesses_from_pairs
from mammetry.registration.pose import Points, Pose
from mammetry.registration.scene import ANGLES, Scene

USUAL_SCALES = (1.0, 1.08, 1 / 1.08)
"""Sizes relative to the enrolment film's. Each finds the phantom within 5% or so of it."""
RARE_SCALES = tuple(1.08 ** (way * step) for step in range(2, 10) for way in (1, -1))

CERTAIN, PLAUSIBLE = 12.0, 7.0
"""Evidence at which the search stops, and below which a pose is not worth a closer look."""
_TRIES = 5
_BLAS_LOCK = threading.Lock()
"""BLAS has one thread count for the whole process, which must be left as it was found."""
_REACHES_MM = (26, 26, 26, 45, 45, 80, 80, 130, 400, 400, 400)
_DAMPING = 0.7
"""Differences on the landmarks' grid understate the slopes, so a full step would overshoot."""
_CELL_MM2 = 20.0
"""About the area over which the structure's values are independent."""

Guess = tuple[NDArray[np.float64], int, Points]
"""A matrix from phantom mm to the scene's grid, the film's polarity, and the anchor that it rests on."""


class Agreement(NamedTuple):
    """How well one part of the landmarks agrees with the film."""

    correlation: float
    area: float
    """How much of the part lies on the film, in square mm."""

    @property
    def evidence(self) -> float:
        """In standard deviations of chance agreement."""
        return math.atanh(min(max(self.correlation, 0), 0.99)) * math.sqrt(self.area / _CELL_MM2)


class Fit(NamedTuple):
    pose: Pose
    sign: int
    """1 if dense things are high on the film, -1 if they are low."""
    details: Agreement
    tissue: Agreement

    @property
    def evidence(self) -> float:
        return math.hypot(self.details.evidence, self.tissue.evidence)


def find_pose(scene: Scene, landmarks: Landmarks, scales: Sequence[float]) -> Fit | None:
    """The best pose at these scales, if any is plausible."""
    if not len(scene.blobs[0]) or not len(landmarks.anchors[0]):
        return None
    best = None
    for guess in _all_guesses(scene, landmarks, scales):
        fit = _refine(scene, landmarks, *guess)
        if fit and fit.evidence >= CERTAIN:
            return fit
        if fit and fit.evidence >= (best.evidence if best else PLAUSIBLE):
            best = fit
    return best


def _all_guesses(scene: Scene, landmarks: Landmarks, scales: Sequence[float]) -> Iterator[Guess]:
    for scale in scales:
        yield from _guesses(scene, landmarks, scale)
        if scale == USUAL_SCALES[-1]:
            yield from guesses_from_pairs(scene, landmarks)


def _guesses(scene: Scene, landmarks: Landmarks, scale: float) -> Iterator[Guess]:
    anchors, anchor_signs, spectra = landmarks.anchors
    places, signs = scene.blobs
    # Mirroring reverses each ring, which conjugates its spectrum.
    both_hands = np.concatenate([spectra.conj(), spectra], axis=1)
    rings = scene.spectra(scale).transpose(0, 2, 1)
    # The products are small, and on a busy machine BLAS's threads mostly wait for each other.
    with _BLAS_LOCK, _blas().limit(limits=1):
        products = both_hands @ rings
        parts = np.concatenate([products.real, products.imag]).reshape(2 * len(products), -1)
        likeness = (_waves() @ parts).reshape(ANGLES, 2, len(anchors), -1)
    best = likeness.max(axis=0).transpose(1, 0, 2).reshape(len(anchors), -1)
    # Some anchors look like many places. Those that single one out come first.
    standing = (best.max(axis=1) - best.mean(axis=1)) / (best.std(axis=1) + 1e-9)
    for anchor in np.argsort(-standing)[:_TRIES]:
        mirrored, blob = divmod(int(best[anchor].argmax()), len(places))
        angle = likeness[:, mirrored, anchor, blob].argmax() * 360 / ANGLES + 180 * mirrored
        matrix = Pose(
            x=0, y=0, rotation=angle, pixels_per_mm=scale / scene.step, mirrored=bool(mirrored)
        ).matrix
        matrix[:, 2] = places[blob] - matrix[:, :2] @ anchors[anchor]
        yield matrix, int(signs[blob] * anchor_signs[anchor]), anchors[anchor]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _waves() -> NDArray[np.float32]:
    """The inverse Fourier transform as a matrix, which is quicker than an FFT for so many short series."""
    units = np.eye(ANGLES // 2 + 1)
    return np.fft.irfft(np.concatenate([units, 1j * units])).T.round(9).astype(np.float32)


def _refine(
    scene: Scene, landmarks: Landmarks, matrix: NDArray[np.float64], sign: int, anchor: Points
) -> Fit | None:
    """Gauss-Newton steps on a widening circle of landmarks. None if the guess leads nowhere."""
    points, values, slopes, parts = landmarks.samples
    distances = np.hypot(*(points - anchor).T)
    start = abs(np.linalg.det(matrix[:, :2]))
    for reach in _REACHES_MM:
        near = np.flatnonzero(distances <= reach)
        near = near[_on_film(scene, points[near] @ matrix[:, :2].T + matrix[:, 2])]
        seen, expected = sign * _look(scene, points[near] @ matrix[:, :2].T + matrix[:, 2]), values[near]
        # Each part has its own gain, so one that is absent from this film has no say.
        part = parts[near]
        gains = np.bincount(part, seen * expected, 3) / (np.bincount(part, expected**2, 3) + 1)
        if gains.max() < 0.02:
            return None
        gain = np.where(gains > 0.25 * gains.max(), gains, 0)[part]
        # The landmarks' slopes, not the film's: noise, edges and labels on the film then pull no way.
        centre = points[near].mean(axis=0)
        (x, y), (across, down) = (points[near] - centre).T, slopes[near].T
        effects = gain * np.stack([across, down, across * x + down * y, down * x - across * y])
        step = np.linalg.lstsq(effects @ effects.T, effects @ (gain * expected - seen))[0]
        dx, dy, swell, turn = _DAMPING * step
        change = np.array([[1 + swell, -turn], [turn, 1 + swell]])
        shift = matrix[:, :2] @ (centre - change @ centre + np.array([dx, dy])) + matrix[:, 2]
        matrix = np.column_stack([matrix[:, :2] @ change, shift])
        if not 0.7 < abs(np.linalg.det(matrix[:, :2])) / start < 1.4:
            return None

    places = points @ matrix[:, :2].T + matrix[:, 2]
    seen, inside = sign * _look(scene, places), _on_film(scene, places)
    details, tissue = (
        _agreement(values[taken], seen[taken], area)
        for taken, area in ((inside & (parts == DETAILS), 1.0), (inside & (parts == TISSUE), 4.0))
    )
    return Fit(Pose.from_matrix((scene.to_film @ np.vstack([matrix, (0, 0, 1)]))[:2]), sign, details, tissue)


def _look(scene: Scene, places: Points) -> NDArray[np.float32]:
    rows = np.pad(places, ((0, -len(places) % 64), (0, 0))).reshape(-1, 64, 2)  # OpenCV limits a row's length
    return sample(scene.structure, rows).ravel()[: len(places)] if len(places) else np.zeros(0, np.float32)


def _on_film(scene: Scene, places: Points) -> NDArray[np.bool_]:
    height, width = scene.structure.shape
    x, y = places.T
    return np.asarray((x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1))


def _agreement(expected: NDArray[np.float32], seen: NDArray[np.float32], area_each: float) -> Agreement:
    if len(seen) < 20:
        return Agreement(0.0, 0.0)
    expected, seen = expected - expected.mean(), seen - seen.mean()
    norm = math.sqrt(float(expected @ expected) * float(seen @ seen)) + 1e-9
    return Agreement(float(expected @ seen) / norm, len(seen) * area_each)
