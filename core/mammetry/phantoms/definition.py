"""Phantoms as TOML files: where the objects lie, what earns a point, and the pass marks."""

import hashlib
import math
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, model_validator

from mammetry.errors import InvalidRequest
from mammetry.records import Record

SHIPPED = ("acr-dm", "acr-small", "flat")
MAX_BYTES = 2**18

Place = Annotated[float, Field(ge=-200, le=200)]
Side = Annotated[float, Field(ge=20, le=300)]
Enlargement = Annotated[float, Field(ge=0.5, le=2.5)]


class Limit(Record):
    least: float | None = None
    most: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_a_direction(cls, given: object) -> object:
        if isinstance(given, int | float):
            raise ValueError(f"write it as {{ least = {given} }} or {{ most = {given} }}")
        return given


class _Definition(Record):
    limited: ClassVar[dict[str, str]]
    """The totals and measurements that may have a limit, each with the words for it."""

    format: Literal[1]
    name: str = Field(pattern=r"^\w[\w .()-]{0,63}$")
    offset: float | None = None
    """The stored value at no exposure. None takes it from ``offsets``."""
    offsets: dict[str, float] = Field(default_factory=dict)
    """By a word of the manufacturer's name. Any other unit has 0."""
    limits: dict[str, Limit] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _limits_are_known(self) -> Self:
        if unknown := sorted(set(self.limits) - set(self.limited)):
            raise ValueError(f"limits are for {', '.join(self.limited)}, not {unknown[0][:40]!r}")
        return self

    @property
    def id(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"name"}).encode()).hexdigest()[:16]

    def offset_for(self, manufacturer: str | None) -> float:
        if self.offset is not None:
            return self.offset
        name = (manufacturer or "").casefold()
        return next((offset for maker, offset in self.offsets.items() if maker.casefold() in name), 0.0)

    def failures(self, figures: Mapping[str, float | None]) -> list[str]:
        """A sentence for each limit that is missed. A figure that was not measured misses none."""
        missed = []
        for name, limit in self.limits.items():
            if (value := figures.get(name)) is None:
                continue
            if limit.least is not None and value < limit.least:
                missed.append(f"{self.limited[name]} is {value:.5g}, below the limit of {limit.least:g}.")
            if limit.most is not None and value > limit.most:
                missed.append(f"{self.limited[name]} is {value:.5g}, above the limit of {limit.most:g}.")
        return missed


class Target(Record):
    """A fibre, a group of specks or a mass. Its place is None until enrolment gives it."""

    size: float = Field(gt=0, le=3)
    x: Place | None = None
    y: Place | None = None
    angle: float | None = None
    """Of a fibre, in degrees clockwise from the x axis. None stands for any angle."""
    diameter: float = Field(default=6, ge=1.5, le=16)
    """Of a mass."""

    @property
    def place(self) -> tuple[float, float]:
        if self.x is None or self.y is None:
            raise ValueError("every object needs its x and y")
        return self.x, self.y


class Series(Record):
    """The objects of one kind, largest first, and how much of one must be seen to earn points."""

    full: float = Field(gt=0)
    half: float = Field(gt=0)
    least_visibility: float = Field(default=0, ge=0)
    """An object with a lower d' is not seen, however sure it is to be there."""
    reference: float = Field(default=30, gt=0)
    """The largest object's d' on an ordinary film. It makes the kinds weigh equally in the quality index."""
    objects: list[Target] = Field(min_length=1, max_length=26)

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        sizes = [target.size for target in self.objects]
        if self.half > self.full:
            raise ValueError("half must not be more than full")
        if sizes != sorted(sizes, reverse=True):
            raise ValueError("objects must be listed largest first")
        return self

    def points(self, seen: float) -> float:
        return 1.0 if seen >= self.full else 0.5 if seen >= self.half else 0.0


class Fibres(Series):
    length: float = Field(ge=4, le=20)


class Specks(Series):
    count: int = Field(ge=2, le=12)
    pattern: list[tuple[Place, Place]] = Field(default_factory=list)
    """Where the specks lie about the group's place. With no pattern, anywhere within ``spread``."""
    spread: float = Field(default=7, ge=1, le=15)

    @model_validator(mode="after")
    def _pattern_is_whole(self) -> Self:
        if self.pattern and len(self.pattern) != self.count:
            raise ValueError(f"the pattern must give {self.count} places, one for each speck")
        return self

    @property
    def radius(self) -> float:
        return max((math.hypot(*place) for place in self.pattern), default=self.spread)


class Masses(Series):
    full: float = Field(gt=0, le=1)


class InsertOutline(Record):
    width: Side
    length: Side
    magnification: tuple[Enlargement, Enlargement] = (0.9, 1.25)


class Cavity(Record):
    diameter: float = Field(ge=6, le=40)
    reach: float = Field(default=60, ge=0, le=150)


class AcrDefinition(_Definition):
    limited: ClassVar = {
        "fibre": "The fibre score",
        "specks": "The speck score",
        "mass": "The mass score",
        "quality_index": "The quality index",
        "snr": "SNR",
        "cnr": "CNR",
        "artefacts": "The number of artefacts",
    }

    rule: Literal["acr"]
    tolerance: float = Field(default=4, ge=0.5, le=6)
    deduct_artefacts: bool = False
    insert: InsertOutline | None = None
    cavity: Cavity | None = None
    fibre: Fibres | None = None
    specks: Specks | None = None
    mass: Masses | None = None

    @property
    def series(self) -> dict[str, Series]:
        kinds = {"fibre": self.fibre, "specks": self.specks, "mass": self.mass}
        return {kind: series for kind, series in kinds.items() if series is not None}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.series:
            raise ValueError("it needs a [fibre], [specks] or [mass] table")
        if absent := [
            kind for kind in ("fibre", "specks", "mass") if kind in self.limits and kind not in self.series
        ]:
            raise ValueError(f"it has a limit for {absent[0]}, but no [{absent[0]}] table")
        if self.insert is not None:
            for kind, series in self.series.items():
                for x, y in (target.place for target in series.objects):
                    if abs(x) > self.insert.width / 2 or abs(y) > self.insert.length / 2:
                        raise ValueError(f"the {kind} at x = {x:g}, y = {y:g} lies outside the insert")
        return self


class FlatDefinition(_Definition):
    limited: ClassVar = {
        "pixel_value": "The mean pixel value",
        "snr": "SNR",
        "uniformity": "The worst departure of the signal, in %,",
        "snr_uniformity": "The worst departure of SNR, in %,",
        "banding": "Banding, in %,",
        "defective_pixels": "The number of defective pixels",
        "lines": "The number of bad lines",
        "blotches": "The number of blotches",
        "variance_patches": "The number of patches of odd noise",
    }

    rule: Literal["flat"]
    margin: float = Field(ge=0, le=30)
    faintest_blotch: float = Field(ge=0)
    faintest_patch: float = Field(ge=0)


Definition = AcrDefinition | FlatDefinition


def shipped(name: str) -> bytes:
    """The text of a definition that comes with Mammetry."""
    return (files("mammetry.phantoms") / "definitions" / f"{name}.toml").read_bytes()


def read_definition(data: bytes) -> Definition:
    """A definition from TOML. With ``extends``, it gives only what differs from a shipped one."""
    table = _table(data)
    if (base := table.pop("extends", None)) is not None:
        if base not in SHIPPED:
            raise invalid(f"extends must be one of {', '.join(SHIPPED)}")
        table = _merged(_table(shipped(base)), table)
    try:
        return (FlatDefinition if table.get("rule") == "flat" else AcrDefinition).model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part + 1) if isinstance(part, int) else part[:40] for part in fault["loc"])
        reason = "no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise invalid(f"{key}: {reason}".removeprefix(": ").replace("Value error, ", "")) from None


def invalid(reason: str) -> InvalidRequest:
    return InvalidRequest("invalid_phantom", f"The phantom's definition cannot be used: {reason}.")


def _table(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise invalid(f"it is over {MAX_BYTES // 1024} kB")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise invalid("it is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise invalid(f"it is not TOML. {error}") from None


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Each top-level table gains the changed keys. What a key holds, a limit or a list, is replaced whole."""
    return base | {
        key: base[key] | value if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }
