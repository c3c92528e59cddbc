"""A calibration: the classifier for each kind of detail, and whose grades it learned from."""

import hashlib
import json
import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from mammetry.errors import InvalidRequest
from mammetry.grading.classifier import Classifier, Features
from mammetry.records import Record

FORMAT = 1
LONGEST_NAME = 100
FeatureChoice = Literal["best", "paper"]

VISIBILITY = ("visibility",)
PAPER = ("delta_plus_excess", "mgld_normalised")
CANDIDATES = {
    "particles": (VISIBILITY, VISIBILITY + PAPER, PAPER),
    "filament": (VISIBILITY,),
    "disk": (VISIBILITY,),
}
"""The sets of features that each kind of detail can be graded on, simplest first."""

NOISE_FLOOR = {"particles": 1.5, "filament": 3.0, "disk": 3.0}
"""The visibility that noise alone can reach. It is lower for particles, being a mean over the group."""


class CalibrationIdentity(Record):
    id: str
    """A digest of the classifiers."""
    name: str
    origin: Literal["model-labelled", "site-readers", "mixed"]
    """Mixed if the site's readers graded only some kinds of detail, and the rest are as shipped."""


class Graders(Record):
    """The classifiers for one kind of detail."""

    origin: Literal["model-labelled", "site-readers"]
    best: Classifier
    paper: Classifier | None = None


class Calibration(Record):
    """How measurements become grades, for each kind of detail, and whose grades that rests on."""

    format: Literal[1] = 1
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    kinds: dict[str, Graders]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kinds.keys() != CANDIDATES.keys():
            raise ValueError(f"the kinds must be {', '.join(CANDIDATES)}")
        for kind, graders in self.kinds.items():
            if any(c and c.features not in CANDIDATES[kind] for c in (graders.best, graders.paper)):
                raise ValueError(f"{kind} is graded on features that are not measured")
        return self

    @property
    def identity(self) -> CalibrationIdentity:
        kinds = json.dumps(self.to_dict()["kinds"], sort_keys=True)
        origins = {graders.origin for graders in self.kinds.values()}
        return CalibrationIdentity(
            id=hashlib.sha256(kinds.encode()).hexdigest()[:16],
            name=self.name,
            origin=origins.pop() if len(origins) == 1 else "mixed",
        )

    def grade(self, kind: str, rows: Sequence[Features], features: FeatureChoice = "best") -> list[int]:
        """A grade for each row: a group of particles, a filament or a disk."""
        graders = self.kinds[kind]
        return grade(graders.paper if features == "paper" and graders.paper else graders.best, kind, rows)

    def to_json(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


CalibrationSource = Calibration | str | os.PathLike[str] | bytes | None


def grade(classifier: Classifier, kind: str, rows: Sequence[Features]) -> list[int]:
    """What cannot be told from noise earns 0, even from a classifier that was never shown a 0."""
    grades = classifier.grade(rows)
    return [g if row["visibility"] >= NOISE_FLOOR[kind] else 0 for g, row in zip(grades, rows, strict=True)]


def load_calibration(source: CalibrationSource = None) -> Calibration:
    """A calibration from a path or from JSON. With no source, the shipped one."""
    if source is None:
        return _shipped()
    if isinstance(source, Calibration):
        return source
    try:
        return Calibration.model_validate_json(
            source if isinstance(source, bytes) else Path(source).read_bytes()
        )
    except OSError as error:
        cause = f"cannot be opened: {error.strerror}"
    except ValidationError as error:
        faults = {".".join(map(str, fault["loc"])): fault["msg"] for fault in error.errors()}
        place, fault = next(iter(faults.items()))
        cause = (
            f"is not in format {FORMAT}. A later release of Mammetry may have written it"
            if "format" in faults
            else f"is not one that `mammetry calibrate` wrote ({place[:60] or 'file'}: {fault})"
        )
    raise InvalidRequest("invalid_calibration", f"The calibration {cause}.")


@cache
def _shipped() -> Calibration:
    return load_calibration(files(__package__).joinpath("shipped.json").read_bytes())
