"""How well two sets of grades agree."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from mammetry.grading.classifier import GRADES
from mammetry.records import Record


class Agreement(Record):
    count: int
    exact: float
    """The fraction of grades that are equal."""
    kappa: float | None
    """Cohen's kappa with quadratic weights. None if both sides gave one and the same grade throughout."""
    confusion: list[list[int]]
    """Counts, with a row for each reference grade and a column for each of the other side's."""

    @classmethod
    def between(cls, reference: Sequence[int], other: Sequence[int]) -> Self:
        from sklearn.metrics import cohen_kappa_score, confusion_matrix

        confusion = confusion_matrix(reference, other, labels=GRADES)
        varied = len({*reference, *other}) > 1
        return cls(
            count=len(reference),
            exact=float(np.trace(confusion) / len(reference)),
            kappa=cohen_kappa_score(reference, other, labels=GRADES, weights="quadratic") if varied else None,
            confusion=confusion.tolist(),
        )
