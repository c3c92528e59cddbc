"""The result of scoring one film, for every kind of phantom. Places are film pixels: x = column, y = row."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from mammetry.films.film import Acquisition
from mammetry.grading import CalibrationIdentity
from mammetry.records import Record
from mammetry.registration.pose import Pose

SCHEMA_VERSION = 1
ALGORITHM_VERSION = "1"
"""Changes whenever the same film would get other figures, so that old and new never share a trend."""

Figure = Annotated[float, AfterValidator(lambda value: float(f"{value:.6g}"))]
"""A number to six significant digits, which is more than any measurement deserves."""


class ScoreOptions(Record):
    pixel_size: float | None = None
    """In mm. It overrides the film's header."""
    features: Literal["best", "paper"] = "best"
    """What TOR(MAM) particle groups are graded on."""


class Measurement(Record):
    value: Figure
    unit: str = ""


class DetailScore(Record):
    """One particle, filament, disk, fibre, speck or mass."""

    x: Figure
    y: Figure
    radius: Figure
    """In pixels. For a line, half its width."""
    ends: tuple[tuple[Figure, Figure], tuple[Figure, Figure]] | None = None
    """The two ends of a line."""
    visibility: Figure
    features: dict[str, Figure] = Field(default_factory=dict)


class GroupScore(Record):
    kind: str
    name: str
    x: Figure
    y: Figure
    radius: Figure
    """In pixels: a circle about (x, y) that holds the group."""
    grades: list[int | Figure] | None
    """One for each graded detail; a group of particles is graded as one. None if not measured."""
    visibility: Figure | None
    """The mean detectability d' of the group's details. None if not measured."""
    counted: Figure | None = None
    """The points that count towards the total, where the phantom has a stop rule."""
    features: dict[str, Figure] = Field(default_factory=dict)
    details: list[DetailScore] = Field(default_factory=list)
    """The details whose places are known, in the order of ``grades``."""
    not_measured: str | None = None
    """Why the group could not be measured."""


class Mark(Record):
    """Something on the film that is no part of the phantom, such as dust or a dead line."""

    kind: str
    x: Figure
    y: Figure
    radius: Figure = 0.0
    points: list[tuple[Figure, Figure]] = Field(default_factory=list)
    """A path, for a mark that is not round."""


class Findings(Record):
    """What a phantom's scoring rule reports."""

    quality_index: Figure | None = None
    quality_index_uncertainty: Figure | None = None
    """One standard deviation of the quality index over repeat exposures."""
    passed: bool | None = None
    failures: list[str] = Field(default_factory=list)
    """Each pass mark that was missed, as a sentence."""
    totals: dict[str, int | Figure | None] = Field(default_factory=dict)
    """By kind of detail. None where a group of that kind was not measured."""
    groups: list[GroupScore] = Field(default_factory=list)
    measurements: dict[str, Measurement] = Field(default_factory=dict)
    """A figure that cannot be measured on this film is left out."""
    curves: dict[str, list[list[Figure]]] = Field(default_factory=dict)
    """Small tables of numbers, such as a noise power spectrum."""
    marks: list[Mark] = Field(default_factory=list)
    repeat_reasons: list[str] = Field(default_factory=list)
    """Faults of the exposure and not of the unit, such as a group outside the field."""
    notes: list[str] = Field(default_factory=list)
    pose: Pose | None = None
    negative: bool = False
    """Whether dense things were dark, as when raw values are saved to a file that cannot say so."""


class _Heading(Record):
    status: Literal["scored"] = "scored"
    phantom: str
    """The phantom's name."""
    phantom_kind: str
    phantom_id: str
    """A digest of the enrolment or definition. It does not depend on the name or the calibration."""


class Score(Findings, _Heading):
    """The findings, with everything needed to say where they came from."""

    calibration: CalibrationIdentity | None
    """None where grades follow from a fixed rule."""
    width: int
    height: int
    pixel_size: Figure | None
    acquisition: Acquisition
    parameters: ScoreOptions
    schema_version: int = SCHEMA_VERSION
    algorithm_version: str = ALGORITHM_VERSION

    def group(self, kind: str, name: str) -> GroupScore:
        return {(group.kind, group.name): group for group in self.groups}[kind, name]
