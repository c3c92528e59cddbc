"""The paper's classifier: four nearest neighbours on standardised features, with equal class priors."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from mammetry.records import Record

NEIGHBOURS = 4
GRADES = (0, 1, 2, 3)

Features = Mapping[str, float]
Grade = Annotated[int, Field(ge=GRADES[0], le=GRADES[-1])]
Samples = tuple[tuple[float, ...], ...]


class Classifier(Record):
    """Grades from named features.

    With several features it keeps its training samples. With one, its verdicts come down to ``steps``, so
    grading needs neither the samples nor the second that scikit-learn takes to import.
    """

    features: tuple[str, ...] = Field(min_length=1)
    grades: tuple[Grade, ...] = Field(min_length=1)
    """One for each sample, or for each stretch between steps."""
    samples: Samples = ()
    steps: tuple[float, ...] = ()
    """The values at which the grade moves on to the next."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.features) == 1:
            if len(self.grades) != len(self.steps) + 1 or list(self.steps) != sorted(self.steps):
                raise ValueError("steps must rise, and be one fewer than grades")
        elif not NEIGHBOURS <= len(self.samples) == len(self.grades):
            raise ValueError(f"there must be {NEIGHBOURS} or more samples, and a grade for each")
        elif any(len(sample) != len(self.features) for sample in self.samples):
            raise ValueError("each sample must have a value for each feature")
        return self

    @classmethod
    def fit(cls, features: tuple[str, ...], rows: Sequence[Features], grades: Sequence[int]) -> Self:
        samples = tuple(tuple(float(f"{row[name]:.5g}") for name in features) for row in rows)
        if len(features) > 1:
            return cls(features=features, grades=tuple(grades), samples=samples)
        # Where two grades overlap, the neighbours' vote flickers between them. Sorting the votes keeps each
        # grade's share and makes sure that a plainer detail never earns less.
        values = np.sort(np.array(samples), axis=0)
        votes = np.sort(_vote(samples, tuple(grades), values))
        rises = np.flatnonzero(np.diff(votes))
        steps = [float(f"{step:.5g}") for step in (values[rises, 0] + values[rises + 1, 0]) / 2]
        return cls(features=features, grades=tuple(np.unique(votes).tolist()), steps=tuple(steps))

    def grade(self, rows: Sequence[Features]) -> list[int]:
        if not rows:
            return []
        values = np.array([[row[name] for name in self.features] for row in rows])
        if len(self.features) > 1:
            return [int(grade) for grade in _vote(self.samples, self.grades, values)]
        return [self.grades[index] for index in np.searchsorted(self.steps, values[:, 0], side="right")]


def _vote(samples: Samples, grades: tuple[int, ...], values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Each neighbour counts inversely to the size of its class. A tie goes to the lower grade."""
    classes, sizes = np.unique(grades, return_counts=True)
    return np.asarray(classes[np.argmax(_neighbours(samples, grades).predict_proba(values) / sizes, axis=1)])


@lru_cache(maxsize=8)
def _neighbours(samples: Samples, grades: tuple[int, ...]) -> Any:
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), KNeighborsClassifier(NEIGHBOURS, algorithm="kd_tree")).fit(
        samples, grades
    )
