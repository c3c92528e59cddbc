"""From scores to series: which films belong together, and what each adds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from mammetry.films.film import Acquisition
from mammetry.phantoms.result import Score
from mammetry.records import Record
from mammetry.trends import (
    MEASURES,
    Event,
    Limits,
    Observation,
    Point,
    judge_all,
    make_baseline,
    tag_events,
)

_PLACEHOLDER = re.compile(
    r"[\W0x]*|unknown|none|null|n/?a|default|removed|anon(ymous|ymi[sz]ed)?", re.IGNORECASE
)
_FIRST_YEAR = 1980
_ZONES = timedelta(hours=26)
"""No time zone is further ahead of another."""
_LOSSY = (
    "The film was compressed with loss, which changes its noise. Send it again without lossy compression."
)


class Identity(Record):
    """What a film's header says about its unit."""

    manufacturer: str | None = None
    model: str | None = None
    serial_number: str | None = None
    station_name: str | None = None

    @property
    def key(self) -> str | None:
        """The same for all of a unit's films, or None if the header names no unit."""
        if self.serial_number:
            return f"serial\\{self.manufacturer or ''}\\{self.serial_number}".casefold()
        if self.station_name:
            return f"station\\{self.manufacturer or ''}\\{self.model or ''}\\{self.station_name}".casefold()
        return None

    @property
    def name(self) -> str:
        return self.station_name or self.description

    @property
    def description(self) -> str:
        make = " ".join(filter(None, (self.manufacturer, self.model)))
        return ", ".join(filter(None, (make, self.serial_number and f"serial {self.serial_number}")))


class Setup(Record):
    """What a unit's films must share to be compared. Exposure factors are no part of it."""

    phantom: str
    phantom_kind: str
    phantom_id: str
    protocol: str | None = None
    intent: str | None = None
    detector_id: str | None = None
    algorithm_version: str
    calibration_id: str | None = None

    @property
    def key(self) -> str:
        """A phantom is the same under another name."""
        return self.model_dump_json(exclude={"phantom"})

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.phantom, self.protocol, self.intent)))

    @property
    def provenance(self) -> str:
        parts = {
            "detector": self.detector_id,
            "phantom": self.phantom_id,
            "algorithm": self.algorithm_version,
            "calibration": self.calibration_id,
        }
        return ", ".join(f"{name} {value}" for name, value in parts.items() if value)


class Entry(Record):
    """A line of a log: a note, or a change of baseline, limits or grade."""

    at: datetime
    by: str
    text: str


@dataclass(frozen=True)
class SeriesHistory:
    setup: Setup
    points: list[Point]
    events: list[Event]
    log: list[Entry] = field(default_factory=list)


@dataclass(frozen=True)
class UnitHistory:
    name: str
    description: str
    series: list[SeriesHistory]
    period: str = "All films"
    log: list[Entry] = field(default_factory=list)


def identify(score: Score) -> Identity:
    tags = score.acquisition
    return Identity(
        manufacturer=tags.manufacturer,
        model=tags.model,
        serial_number=_real(tags.serial_number),
        station_name=_real(tags.station_name),
    )


def setup_of(score: Score, protocol: str | None = None) -> Setup:
    return Setup(
        phantom=score.phantom,
        phantom_kind=score.phantom_kind,
        phantom_id=score.phantom_id,
        protocol=protocol,
        intent=score.acquisition.intent,
        detector_id=score.acquisition.detector_id,
        algorithm_version=score.algorithm_version,
        calibration_id=score.calibration.id if score.calibration else None,
    )


def time_taken(score: Score, received: datetime) -> datetime:
    """The header's time, unless it has none or the unit's clock is plainly wrong.

    A film from the future would stay its unit's latest, and hide every real one.
    """
    stated = score.acquisition.acquired_at
    return stated if stated and stated.year >= _FIRST_YEAR and stated <= received + _ZONES else received


def measured_values(score: Score) -> dict[str, float]:
    """The figures of a score and its header that are charted."""
    tags = score.acquisition
    values = {name: measured.value for name, measured in score.measurements.items()} | {
        "quality_index": score.quality_index,
        "mas": tags.mas or None,
        "kvp": tags.kvp or None,
        "organ_dose": tags.organ_dose_mgy or None,
        "thickness": tags.thickness_mm or None,
    }
    return {name: value for name in MEASURES if (value := values.get(name)) is not None}


def observe(score: Score, taken_at: datetime) -> Observation:
    tags, flat = score.acquisition, score.phantom_kind == "flat"
    return Observation(
        taken_at=taken_at,
        values=measured_values(score),
        primary="snr" if flat else "quality_index",
        uncertainty=0.0 if flat else score.quality_index_uncertainty or 0.0,
        passed=score.passed,
        failures=tuple(score.failures),
        faults=(*score.repeat_reasons, *[_LOSSY] * tags.lossy),
        beam=_beam(tags),
        software=tags.software_versions,
        detector_calibrated=tags.detector_calibrated,
    )


def trend(films: Iterable[tuple[str, Score, datetime]], baseline_films: int = 10) -> list[UnitHistory]:
    """Sort named, timed scores into units and series, and judge each series against its first sound films.

    A series with no more sound films than ``baseline_films`` has nothing left to judge, and so no baseline.
    Films whose headers name no unit are kept together, apart from the rest. A copy of a film adds no point.
    """
    identities: dict[str | None, Identity] = {}
    setups: dict[str, Setup] = {}
    sorted_films: dict[str | None, dict[str, dict[str, tuple[str, Observation]]]] = {}
    for name, score, taken_at in sorted(films, key=lambda film: film[2]):
        identity, setup, film = identify(score), setup_of(score), observe(score, taken_at)
        identities[identity.key], setups[setup.key] = identity, setup
        series = sorted_films.setdefault(identity.key, {}).setdefault(setup.key, {})
        series.setdefault(fingerprint(score), (name, film))
    return [
        UnitHistory(
            name=identities[unit].name if unit else "Films that name no unit",
            description=identities[unit].description if unit else "",
            series=[
                _judged(setups[key], list(each.values()), baseline_films) for key, each in series.items()
            ],
        )
        for unit, series in sorted_films.items()
    ]


def fingerprint(score: Score) -> str:
    """The same for two copies of one exposure, whatever a PACS did to the file in between."""
    figures = [score.quality_index or 0, *(measured.value for measured in score.measurements.values())]
    return " ".join([str(score.acquisition.acquired_at), *(f"{figure:.6g}" for figure in figures)])


def _judged(setup: Setup, films: list[tuple[str, Observation]], baseline_films: int) -> SeriesHistory:
    sound = [(name, film) for name, film in films if film.unfit_for_baseline is None]
    members = dict(sound[:baseline_films]) if len(sound) > baseline_films else {}
    baseline = make_baseline(list(members.values())) if members else None
    points = judge_all(films, baseline, members, Limits.default(setup.phantom_kind))
    return SeriesHistory(setup, points, tag_events(points))


def _real(tag: str | None) -> str | None:
    return None if tag is None or _PLACEHOLDER.fullmatch(tag) else tag


def _beam(tags: Acquisition) -> str | None:
    materials = "/".join(material.lower() for material in (tags.target, tags.filter) if material)
    return ", ".join(filter(None, (f"{tags.kvp:.0f} kV" if tags.kvp else None, materials))) or None
