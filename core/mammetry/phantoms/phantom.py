"""An enrolled phantom: one site's own copy, as portable data. It holds no tag of any film."""

import hashlib
import json
import math
import os
import shutil
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator

from mammetry.blocks import Image
from mammetry.errors import InvalidRequest
from mammetry.grading import Calibration
from mammetry.phantoms.regions import GROUPS
from mammetry.phantoms.tormam.design import DESIGN
from mammetry.records import Record
from mammetry.registration.landmarks import Landmarks, Millimetres
from mammetry.registration.pose import Pose
from mammetry.visibility.shapes import Shape

FILE_NAME = "phantom.json"
MAX_BYTES = 8 * 2**20
MAX_FILMS = 20
LONGEST_NAME = 100
SIGNATURE_BINS = 7 * 12
_WIDEST_GROUP_MM = 40

Signature = Annotated[
    list[Annotated[int, Field(ge=0, le=10**7)]], Field(min_length=SIGNATURE_BINS, max_length=SIGNATURE_BINS)
]
"""A sieve signature, scale by scale."""


class Detail(Record):
    """All places within ``radius`` of the segment (x, y) +- (dx, dy), in mm."""

    x: Millimetres
    y: Millimetres
    radius: float = Field(gt=0, le=10)
    dx: float = Field(default=0, ge=-15, le=15)
    dy: float = Field(default=0, ge=-15, le=15)
    visibility: float = Field(gt=0, le=1e6)
    """The d' to expect of one film like the enrolment films."""
    flattery: float = Field(default=0, ge=0, le=1e6)
    """How much too plain it looked on the enrolment films' average, for having been found there."""

    @property
    def shape(self) -> Shape:
        return Shape(self.x, self.y, self.radius, self.dx, self.dy)


class Group(Record):
    kind: str
    name: str
    x: Millimetres
    y: Millimetres
    details: list[Detail] = Field(default_factory=list, max_length=1000)
    signatures: list[Signature] = Field(default_factory=list)
    """One for each filament or disk."""

    @model_validator(mode="after")
    def _together(self) -> Self:
        if any(
            math.hypot(detail.x - self.x, detail.y - self.y) > _WIDEST_GROUP_MM for detail in self.details
        ):
            raise ValueError("a detail lies far from its group")
        return self


class Source(Record):
    """An enrolment film."""

    fingerprint: str
    share: float = Field(ge=0, le=1)
    """The part of each detail's flattery that came from this film."""


class Phantom(Record):
    """Places are mm in the plane of the first film, from the middle of the groups."""

    format: Literal[1] = 1
    name: str = Field(min_length=1, max_length=LONGEST_NAME)
    kind: Literal["tormam", "acr-small"]
    notes: list[str] = Field(default_factory=list)
    first_pose: Pose
    """Where it lay on the first enrolment film."""
    first_negative: bool = False
    """Whether dense things were dark on that film."""
    sources: list[Source] = Field(min_length=1, max_length=MAX_FILMS)
    groups: list[Group] = Field(min_length=1, repr=False)
    tissue_signatures: list[Signature] = Field(default_factory=list, repr=False)
    landmarks: Landmarks = Field(repr=False)
    rules: str | None = Field(default=None, max_length=100_000, repr=False)
    """The TOML of a site's own pass marks for an acr-small."""
    calibration: Calibration | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _known_groups(self) -> Self:
        names = {(group.kind, group.name) for group in self.groups}
        known = {(kind, name) for kind, letters in GROUPS[self.kind].items() for name in letters}
        if len(names) < len(self.groups) or not names <= known:
            raise ValueError(f"the groups are not those of a {self.kind}")
        for group in self.groups:
            if group.kind in DESIGN and len(group.details) > (
                DESIGN[group.kind].number or len(group.details)
            ):
                raise ValueError(f"{group.kind} {group.name} has too many details")
            if group.signatures and len(group.signatures) != len(group.details):
                raise ValueError(f"the signatures of {group.kind} {group.name} are not those of its details")
        return self

    @cached_property
    def id(self) -> str:
        """A digest of the enrolment. Renaming or recalibrating the phantom keeps it."""
        content = self.model_dump(
            mode="json", exclude={"name", "notes", "calibration"}, exclude_defaults=True
        )
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def films(self) -> int:
        return len(self.sources)

    def renamed(self, name: str) -> Self:
        return self.model_copy(update={"name": check_name(name)})

    def with_calibration(self, calibration: Calibration | None) -> Self:
        return self.model_copy(update={"calibration": calibration})

    def to_bytes(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if len(data) > MAX_BYTES:
            raise InvalidRequest("invalid_phantom", f"A phantom is at most {MAX_BYTES >> 20} MB.")
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            faults = {".".join(map(str, fault["loc"])): fault["msg"] for fault in error.errors()}
        if "format" in faults:
            raise InvalidRequest(
                "invalid_phantom", "A later release of Mammetry wrote this phantom. Upgrade."
            )
        place, fault = next(iter(faults.items()))
        raise InvalidRequest(
            "invalid_phantom",
            f"This is not a phantom that `mammetry enrol` wrote ({place[:60] or 'file'}: {fault}).",
        )

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write phantom.json into the folder, whole or not at all, and return its path.

        Trends rest on an enrolment, so a different one that is already there is kept as phantom-ID.json.
        """
        path = Path(folder, FILE_NAME)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            (draft := Path(scratch, FILE_NAME)).write_bytes(self.to_bytes())
            with suppress(InvalidRequest):
                if (earlier := self.load(path)).id != self.id:
                    shutil.copyfile(path, path.with_stem(f"phantom-{earlier.id}"))
            draft.replace(path)
        return path

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> Self:
        """From a folder that holds phantom.json, or from that file."""
        path = Path(source)
        try:
            with (path / FILE_NAME if path.is_dir() else path).open("rb") as stream:
                return cls.from_bytes(stream.read(MAX_BYTES + 1))
        except OSError as error:
            raise InvalidRequest(
                "invalid_phantom",
                f"There is no enrolled phantom at {str(source)!r} ({error.strerror}). Give the folder that "
                "`mammetry enrol` wrote, or acr-dm or flat.",
            ) from None


def check_name(name: str) -> str:
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InvalidRequest(
            "invalid_phantom", f"A phantom's name is 1 to {LONGEST_NAME} printable characters."
        )
    return name


def fingerprint(pixels: Image) -> str:
    """Knows an exposure again in any container: turned by right angles, mirrored, inverted or offset."""
    height, width = pixels.shape
    middle = pixels[max(height // 2 - 100, 0) :][: 200 + height % 2, max(width // 2 - 100, 0) :][
        :, : 200 + width % 2
    ]
    steps = np.concatenate([np.diff(middle.astype(float), axis=axis).ravel() for axis in (0, 1)])
    return hashlib.sha256(np.sort(np.abs(steps)).tobytes()).hexdigest()[:16]
