"""Enrolling a small ACR phantom. Its rule finds each object anew, so only landmarks and clicks are kept."""

from collections.abc import Sequence

import numpy as np

from mammetry.errors import FilmRejected
from mammetry.films import Film
from mammetry.phantoms.acr.small import enrolled_definition
from mammetry.phantoms.enrolled import Placed, locate, make_landmarks, numbered
from mammetry.phantoms.phantom import Group, Phantom, Source, fingerprint
from mammetry.phantoms.regions import Click
from mammetry.registration.pose import Pose
from mammetry.visibility.shapes import Shape

_REACH_MM = 8.0


def enrol_small(films: Sequence[Film], clicks: list[Click], name: str, rules: str | None) -> Phantom:
    x, y = np.rint(np.mean([click[2:] for click in clicks], axis=0))
    pose = Pose(x=x, y=y, rotation=0, pixels_per_mm=1 / films[0].require_pixel_size())
    places = pose.to_phantom([click[2:] for click in clicks]).tolist()
    groups = [
        Group(kind=click.kind, name=click.group, x=x, y=y)
        for click, (x, y) in zip(clicks, places, strict=True)
    ]

    def phantom_of(placed: list[Placed]) -> Phantom:
        return Phantom(
            name=name,
            kind="acr-small",
            first_pose=pose,
            first_negative=placed[0][1] < 0,
            rules=rules,
            sources=[Source(fingerprint=fingerprint(film.pixels), share=0) for film, _, _ in placed],
            groups=groups,
            landmarks=make_landmarks(placed, [Shape(x, y, _REACH_MM) for x, y in places], 0),
        )

    placed: list[Placed] = [(films[0], _sign(phantom_of([(films[0], 1, pose)])), pose)]
    draft = phantom_of(placed)
    enrolled_definition(draft)  # refuses wrong rules now, and not at the first film
    for number, film in enumerate(films[1:], 2):
        with numbered(number):
            fit = locate(film, draft)
        placed.append((film, fit.sign, fit.pose))
    return phantom_of(placed)


def _sign(phantom: Phantom) -> int:
    """Whether the objects near the clicks are bright or dark."""
    values = phantom.landmarks.samples.values
    bright, dark = np.count_nonzero(values > 0.7), np.count_nonzero(values < -0.7)
    if max(bright, dark) < max(1.3 * min(bright, dark), 50):
        raise FilmRejected(
            "phantom_not_found",
            "No objects show near the clicks on the first film. Check the clicks and the film.",
        )
    return 1 if bright > dark else -1
