"""What a unit was like when a physicist accepted it."""

import math
import statistics
from collections.abc import Sequence

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry.trends.measures import measure
from mammetry.trends.observation import Observation, WallClock


class Spread(Record):
    """One measure over the baseline's films. Changes are ratios, so both figures come from logarithms."""

    centre: float
    """The geometric mean."""
    variation: float
    """The standard deviation of the logarithm: nearly the coefficient of variation."""
    films: int

    def deviation(self, value: float) -> float:
        """The logarithm of a value's ratio to the centre. Nothing at all counts as a thousandth of it."""
        return math.log(max(value / self.centre, 1e-3))


class Baseline(Record):
    primary: str
    measures: dict[str, Spread]
    beams: tuple[str, ...]
    first_film_at: WallClock
    last_film_at: WallClock

    @property
    def spread(self) -> Spread:
        return self.measures[self.primary]

    @property
    def summary(self) -> str:
        films, centre, variation = self.spread.films, self.spread.centre, self.spread.variation
        return (
            f"Baseline of {films} film{'s' * (films > 1)}, {self.first_film_at:%Y-%m-%d} to "
            f"{self.last_film_at:%Y-%m-%d}: {measure(self.primary).phrase} {centre:.4g}, "
            f"varying by {variation:.1%}."
        )


def make_baseline(films: Sequence[Observation]) -> Baseline:
    """The baseline of some films of one series. Ten, from several days, make a good one."""
    if not films:
        raise InvalidRequest("invalid_baseline", "A baseline needs at least one film. Ten make a good one.")
    for film in films:
        if why := film.unfit_for_baseline:
            raise InvalidRequest(
                "invalid_baseline",
                f"The film of {film.taken_at:%Y-%m-%d %H:%M} cannot be in a baseline. {why}",
            )
    primary = films[0].primary
    columns: dict[str, list[float]] = {}
    for film in films:
        for name, value in film.values.items():
            if value > 0:
                columns.setdefault(name, []).append(value)
    # A few films may agree by luck more closely than the measurement allows.
    uncertainty = statistics.fmean(film.uncertainty / film.values[primary] for film in films)
    return Baseline(
        primary=primary,
        measures={name: _spread(values, uncertainty * (name == primary)) for name, values in columns.items()},
        beams=tuple(sorted({film.beam for film in films if film.beam})),
        first_film_at=min(film.taken_at for film in films),
        last_film_at=max(film.taken_at for film in films),
    )


def _spread(values: list[float], least: float) -> Spread:
    logs = [math.log(value) for value in values]
    variation = statistics.stdev(logs) if len(logs) > 1 else 0.0
    return Spread(centre=math.exp(statistics.fmean(logs)), variation=max(variation, least), films=len(logs))
