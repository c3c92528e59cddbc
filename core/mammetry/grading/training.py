"""Learning one kind of detail from graded examples, and testing the result on films that it has not seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median_low, multimode
from typing import Literal

from mammetry.errors import InvalidRequest
from mammetry.grading.agreement import Agreement
from mammetry.grading.calibration import CANDIDATES, PAPER, Graders, grade
from mammetry.grading.classifier import NEIGHBOURS, Classifier, Features
from mammetry.grading.readings import Reading
from mammetry.records import Record

LEAST_FILMS = 3
MOST_FOLDS = 100
"""Beyond this many films, several are left out at a time, so that the work grows in step with the films."""
KAPPA_SCATTER = 0.15
"""Over the root of the number of examples, about how far two equally good kappas differ by chance."""


@dataclass(frozen=True)
class Example:
    """One detail on one film: what was measured, and every grade that it was given."""

    film: str
    features: Features
    readings: tuple[Reading, ...]

    @property
    def grade(self) -> int:
        return median_low(reading.grade for reading in self.readings)


class Trial(Record):
    features: tuple[str, ...]
    agreement: Agreement
    """With each reading, when the film being graded is left out of training."""


class KindReport(Record):
    films: int
    details: int
    best: Trial
    trials: list[Trial]
    constant_guess: Agreement
    """What giving each group its usual grade achieves, without a look at the film."""
    same_reader: Agreement | None
    """Between one reader's sittings."""
    between_readers: Agreement | None


def train(
    kind: str, examples: Sequence[Example], origin: Literal["model-labelled", "site-readers"]
) -> tuple[Graders, KindReport]:
    folds = list(_folds(examples))
    films = len({example.film for example in examples})
    if films < LEAST_FILMS or any(len(rest) < NEIGHBOURS for _, rest in folds):
        raise InvalidRequest(
            "too_few_readings",
            f"There are {len(examples)} graded {kind} details on {films} film(s). Grade whole films, "
            f"{LEAST_FILMS} or more, or leave that kind out of the CSV.",
        )
    if len({example.grade for example in examples}) == 1:
        raise InvalidRequest(
            "too_few_readings",
            f"Every {kind} detail has the same grade, which teaches nothing. Add films at other doses.",
        )

    tested = [example for left_out, _ in folds for example in left_out]
    trials = []
    for features in CANDIDATES[kind]:
        given = [
            found
            for left_out, rest in folds
            for found in grade(_fit(features, rest), kind, [example.features for example in left_out])
        ]
        trials.append(Trial(features=features, agreement=_agreement(tested, given)))
    as_good = max(trial.agreement.kappa or 0 for trial in trials) - KAPPA_SCATTER / len(examples) ** 0.5
    best = next(trial for trial in trials if (trial.agreement.kappa or 0) >= as_good)

    paper = _fit(PAPER, examples) if PAPER in CANDIDATES[kind] else None
    return Graders(origin=origin, best=_fit(best.features, examples), paper=paper), KindReport(
        films=films,
        details=len(examples),
        best=best,
        trials=trials,
        constant_guess=_agreement(tested, [guess for fold in folds for guess in _usual_grades(*fold)]),
        same_reader=_consistency(examples, same_reader=True),
        between_readers=_consistency(examples, same_reader=False),
    )


def _folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], list[Example]]]:
    """The examples left out and the rest. A film's details share its faults, so they stay together."""
    fold = {film: index % MOST_FOLDS for index, film in enumerate(sorted({e.film for e in examples}))}
    for index in sorted(set(fold.values())):
        yield [e for e in examples if fold[e.film] == index], [e for e in examples if fold[e.film] != index]


def _fit(features: tuple[str, ...], examples: Sequence[Example]) -> Classifier:
    return Classifier.fit(features, [e.features for e in examples], [e.grade for e in examples])


def _usual_grades(left_out: Sequence[Example], rest: Sequence[Example]) -> list[int]:
    seen = defaultdict(list)
    for example in rest:
        for reading in example.readings:
            seen[reading.group].append(reading.grade)
    usual = {group: min(multimode(grades)) for group, grades in seen.items()}
    return [usual.get(example.readings[0].group, 0) for example in left_out]


def _agreement(examples: Sequence[Example], given: Sequence[int]) -> Agreement:
    pairs = [(r.grade, found) for e, found in zip(examples, given, strict=True) for r in e.readings]
    return Agreement.between(*zip(*pairs, strict=True))


def _consistency(examples: Sequence[Example], *, same_reader: bool) -> Agreement | None:
    pairs = [
        (first.grade, second.grade)
        for example in examples
        for first, second in combinations(sorted(example.readings, key=lambda r: (r.reader, r.reading)), 2)
        if (first.reader == second.reader) == same_reader
    ]
    return Agreement.between(*zip(*pairs, strict=True)) if pairs else None
