"""One simulated site, and what the checks have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mammetry import FilmRejected, simulation
from mammetry.calibration.simulated import enrolled, repositioned
from mammetry.films import FilmSource
from mammetry.phantoms.phantom import Phantom
from mammetry.phantoms.result import Score
from mammetry.scoring import score
from mammetry.simulation import Layout, Shot


@dataclass(frozen=True)
class Report:
    """Markdown, and a line for each film or figure that missed its target."""

    text: str
    faults: list[str]


class Site:
    """A random layout, enrolled from four ordinary films."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.layout = simulation.tormam(seed)
        self.restart(0)

    def restart(self, check: int) -> None:
        """Give a check the same films, whichever others are run."""
        self.random = np.random.default_rng([self.seed, check])

    @cached_property
    def enrolment(self) -> tuple[Phantom, list[Shot]]:
        return enrolled(self.layout, np.random.default_rng(self.seed))

    def expose(self, layout: Layout | None = None, **settings: Any) -> Shot:
        return simulation.expose(layout or self.layout, **(repositioned(self.random) | settings))

    def score(self, shot: Shot) -> Score | FilmRejected:
        return attempt(shot.film, self.enrolment[0])

    def name(self, condition: str, shot: Shot) -> str:
        """Enough to take the film again."""
        usual = vars(simulation.Exposure())
        settings = {key: value for key, value in vars(shot.exposure).items() if value != usual[key]}
        return f"layout {self.seed}, {condition} `{settings}`"


def attempt(film: FilmSource, phantom: Phantom) -> Score | FilmRejected:
    try:
        return score(film, phantom)
    except FilmRejected as rejection:
        return rejection


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))
