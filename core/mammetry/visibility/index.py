"""The quality index: one steady number for how plainly a phantom's details show."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Sightings(NamedTuple):
    """The details of one kind."""

    seen: Sequence[float]
    """Each detail's d' on this film, or NaN if it was not measured."""
    expected: Sequence[float]
    """Its d' on a reference film. This must not come from the film being scored."""
    precision: float = 0.0
    """The relative standard error of the noise estimate that they share."""


class Estimate(NamedTuple):
    value: float
    uncertainty: float


def relative_visibility(kind: Sightings) -> Estimate | None:
    """The least-squares ratio of seen to expected. Plain details count most; missing ones bias nothing."""
    seen, expected = np.asarray(kind.seen, float), np.asarray(kind.expected, float)
    seen, expected = seen[np.isfinite(seen)], expected[np.isfinite(seen)]
    if (weight := float(expected @ expected)) <= 0:
        return None
    ratio = float(seen @ expected) / weight
    return Estimate(ratio, math.sqrt(1 / weight + (ratio * kind.precision) ** 2))


def quality_index(
    kinds: Mapping[str, tuple[Sequence[float], Sequence[float]] | Sightings],
) -> Estimate | None:
    """The mean over kinds of seen / expected, times the reference's mean d'. None if nothing was measured."""
    sightings = [Sightings(*kind) for kind in kinds.values() if len(kind[1])]
    ratios = [ratio for kind in sightings if (ratio := relative_visibility(kind))]
    if not ratios:
        return None
    scale = float(np.mean([np.mean(kind.expected) for kind in sightings])) / len(ratios)
    return Estimate(
        max(0.0, scale * sum(ratio.value for ratio in ratios)),
        scale * math.hypot(*(ratio.uncertainty for ratio in ratios)),
    )
