"""Finding an enrolled phantom on a film, and handing it to the rule for its kind."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.grading import Calibration, FeatureChoice
from mammetry.phantoms.phantom import Phantom
from mammetry.phantoms.result import Findings
from mammetry.registration.landmarks import STEP_MM, Landmarks
from mammetry.registration.pose import Pose
from mammetry.registration.scene import Scene
from mammetry.registration.search import CERTAIN, RARE_SCALES, USUAL_SCALES, Fit, find_pose
from mammetry.visibility.shapes import Shape, cover

Placed = tuple[Film, int, Pose]
"""A film, the sign of dense things on it, and the phantom's pose."""

_COARSEST_MM = 0.25
_scenes: WeakKeyDictionary[Film, Scene] = WeakKeyDictionary()


@dataclass(frozen=True)
class Enrolled:
    """The Scorer of an enrolled phantom."""

    phantom: Phantom
    calibration: Calibration
    features: FeatureChoice = "best"
    scales: Sequence[float] = USUAL_SCALES + RARE_SCALES

    @property
    def name(self) -> str:
        return self.phantom.name

    @property
    def kind(self) -> str:
        return self.phantom.kind

    @property
    def id(self) -> str:
        return self.phantom.id

    def locate(self, film: Film) -> Fit:
        return locate(film, self.phantom, self.scales)

    def measure(self, film: Film, placement: Fit) -> Findings:
        if self.kind == "tormam":
            from mammetry.phantoms.tormam.rule import measure_tormam

            findings = measure_tormam(film, self.phantom, placement, self.calibration, self.features)
        else:
            from mammetry.phantoms.acr.small import measure_small

            findings = measure_small(
                film if placement.sign > 0 else _negative(film), self.phantom, placement.pose
            )
        return findings.model_copy(update={"negative": placement.sign < 0})


def scene_of(film: Film) -> Scene:
    """The film's scene, which is made once however many phantoms are looked for."""
    if (pixel_size := film.require_pixel_size()) > _COARSEST_MM:
        raise FilmRejected(
            "pixels_too_coarse",
            f"Pixels of {pixel_size:g} mm cannot show a phantom's details; the limit is {_COARSEST_MM:g} mm. "
            "Send the film at full size.",
        )
    if film not in _scenes:
        _scenes[film] = Scene(film.pixels, pixel_size)
    return _scenes[film]


def locate(film: Film, phantom: Phantom, scales: Sequence[float] = USUAL_SCALES + RARE_SCALES) -> Fit:
    fit = find_pose(scene_of(film), phantom.landmarks, scales)
    # A TOR(MAM)'s details are checked one by one later. For other kinds, this is the only check.
    if fit is None or (phantom.kind != "tormam" and fit.evidence < CERTAIN):
        raise not_found()
    return fit


def make_landmarks(placed: Sequence[Placed], shapes: Sequence[Shape], margin: float) -> Landmarks:
    """The films' mean structure over the first film's field, and within ``margin`` mm of the shapes."""
    first, _, pose = placed[0]
    corner = np.floor(pose.to_phantom((0, 0)))
    rows, columns = (round(extent / pose.pixels_per_mm / STEP_MM) for extent in first.pixels.shape)
    total, count, edges = np.zeros((3, rows, columns), np.float32)
    for film, sign, pose in placed:
        scene = scene_of(film)
        on_scene = Pose.from_matrix(np.linalg.solve(scene.to_film, np.vstack([pose.matrix, (0, 0, 1)]))[:2])
        total += sign * on_scene.sample(scene.structure, corner, total.shape, STEP_MM)
        count += on_scene.sample(np.ones_like(scene.structure), corner, total.shape, STEP_MM)
        if film is first:
            edges += on_scene.sample(scene.near_edges.astype(np.float32), corner, total.shape, STEP_MM)
    to_grid = np.column_stack([np.eye(2), -corner]) / STEP_MM
    near = cover((shape.mapped(to_grid) for shape in shapes), total.shape, margin / STEP_MM)
    return Landmarks.make(total / np.maximum(count, 1), near, edges > 0.5, (corner[0], corner[1]))


@contextmanager
def numbered(number: int) -> Iterator[None]:
    """Says which of the enrolment films a rejection is about."""
    try:
        yield
    except FilmRejected as error:
        raise FilmRejected(error.code, f"Enrolment film {number}: {error.message}") from None


def not_found() -> FilmRejected:
    return FilmRejected(
        "phantom_not_found",
        "Nothing on the film matches the enrolled phantom, at any rotation, either way up. It shows another "
        "phantom or none, the pixel size is wrong, or the exposure was far too low.",
    )


def _negative(film: Film) -> Film:
    """The film with dense things high, and the same stored values."""
    top = 2**film.bits - 1
    padding = None if film.padding is None else top - film.padding
    return replace(film, pixels=np.subtract(top, film.pixels), inverted=not film.inverted, padding=padding)
