"""How far a film may stray from its baseline.

The statistical limits are prediction limits. They use Student's t and count the error of the baseline's own
mean, so a stable unit crosses them at the stated rate however short its baseline is.
"""

import math
from functools import lru_cache
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from mammetry.records import Record
from mammetry.trends.baseline import Spread
from mammetry.trends.measures import MEASURES

_Odds = Annotated[int, Field(ge=10, le=1_000_000)]


class Limits(Record):
    action_one_in: _Odds = 2000
    """A stable unit falls past the action limit once in this many films."""
    warning_one_in: _Odds = 200
    """The same for the warning limit."""
    drift_one_in: _Odds = 150
    """The same for each of the EWMA's two limits."""
    ewma_weight: float = Field(0.3, ge=0.05, le=1)
    """The newest film's share of the EWMA."""
    least_variation: float = Field(1.0, ge=0.1, le=20)
    """In percent. A steadier baseline counts as varying this much, so that trifles raise no alarm."""
    tolerances: dict[str, Annotated[float, Field(ge=0.1, le=95)]] = Field(
        {"quality_index": 15.0, "snr": 20.0, "mas": 10.0, "pixel_value": 10.0}
    )
    """In percent of the baseline. Past one, a film needs action whatever the statistics say."""
    overdue_after_days: int | None = Field(8, ge=1, le=1000)
    """None if the test is not done on a schedule."""

    @classmethod
    def default(cls, kind: str) -> Self:
        """A flat field is due each working day, with a long weekend allowed for, and a phantom each week."""
        return cls(overdue_after_days=4) if kind == "flat" else cls()

    @property
    def summary(self) -> str:
        tolerances = ", ".join(f"{MEASURES[name].phrase} {size:g}%" for name, size in self.tolerances.items())
        due = f"overdue after {self.overdue_after_days} days" if self.overdue_after_days else "never overdue"
        return (
            f"Limits: action at 1 in {self.action_one_in}, warning at 1 in {self.warning_one_in}, "
            f"drift at 1 in {self.drift_one_in} with weight {self.ewma_weight:g}; "
            f"least variation {self.least_variation:g}%; tolerances {tolerances or 'none'}; {due}."
        )

    @field_validator("tolerances")
    @classmethod
    def _known_measures(cls, tolerances: dict[str, float]) -> dict[str, float]:
        if not set(tolerances) <= set(MEASURES):
            raise ValueError(f"tolerances can be set for {', '.join(MEASURES)}")
        return tolerances

    @model_validator(mode="after")
    def _warning_comes_first(self) -> Self:
        if self.warning_one_in > self.action_one_in:
            raise ValueError("a false warning cannot be rarer than a false action")
        return self

    def reach(self, spread: Spread, one_in: int, own_variance: float = 1.0) -> float:
        """How far from the centre, in logarithms, a statistic of new films strays one way once in ``one_in``.

        ``own_variance`` is the statistic's variance as a multiple of one film's.
        """
        if spread.films < 2:
            return math.inf
        variation = max(spread.variation, self.least_variation / 100)
        return _student(spread.films - 1, one_in) * variation * math.sqrt(own_variance + 1 / spread.films)


class Bounds(Record):
    """The lines of the primary measure's control chart, in its own unit."""

    centre: float
    action: float
    warning: float
    upper: float
    """A better film harms no diagnosis but may have cost more dose, so passing this is a warning."""
    drift_low: float
    drift_high: float


_WIDEST_TOLERANCE = 95.0


def bounds(name: str, spread: Spread, limits: Limits) -> Bounds:
    """The statistical limits, drawn in to the tolerance where a short or noisy baseline puts them past it."""
    most = -math.log1p(-limits.tolerances.get(name, _WIDEST_TOLERANCE) / 100)
    weight = limits.ewma_weight
    action = min(limits.reach(spread, limits.action_one_in), most)
    warning = min(limits.reach(spread, limits.warning_one_in), most)
    drift = min(limits.reach(spread, limits.drift_one_in, weight / (2 - weight)), most)
    return Bounds(
        centre=spread.centre,
        action=spread.centre * math.exp(-action),
        warning=spread.centre * math.exp(-warning),
        upper=spread.centre * math.exp(action),
        drift_low=spread.centre * math.exp(-drift),
        drift_high=spread.centre * math.exp(drift),
    )


@lru_cache(maxsize=1024)
def _student(degrees: int, one_in: int) -> float:
    from scipy.special import stdtrit

    return -float(stdtrit(degrees, 1 / one_in))
