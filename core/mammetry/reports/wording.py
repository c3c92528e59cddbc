"""How figures and provenance read, on pages and on paper alike."""

from datetime import datetime

from mammetry.phantoms.result import GroupScore, Score
from mammetry.trends import MEASURES, measure

PURPOSE = "Mammetry is a quality-control and research tool, not a diagnostic device."
ABSENT = "\N{EN DASH}"
_PLURALS = {"filament": "Filaments", "disk": "Disks", "fibre": "Fibres", "mass": "Masses"}


def figure(value: float | None) -> str:
    """About four significant digits, with no exponent for any ordinary size."""
    if value is None:
        return ABSENT
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:g}" if round(value, 1) == round(value, 9) else f"{value:#.4g}"


def change(percent: float | None) -> str:
    if percent is None:
        return ABSENT
    return f"{percent:+.1f}%".replace("-", "\N{MINUS SIGN}") if round(percent, 1) else "0.0%"


def moment(when: datetime | None) -> str:
    """A time that has a zone is shown in the local one, as the units' own clocks are."""
    return ABSENT if when is None else f"{when.astimezone() if when.tzinfo else when:%Y-%m-%d %H:%M}"


def plural(kind: str) -> str:
    return _PLURALS.get(kind, kind.capitalize())


def grades(group: GroupScore) -> str:
    return "not measured" if group.grades is None else " ".join(f"{grade:g}" for grade in group.grades)


def pass_mark(passed: bool | None) -> str:
    return {None: "No pass mark", True: "Pass", False: "Fail"}[passed]


def other_measurements(score: Score) -> list[tuple[str, str]]:
    """The measurements that are not charted."""
    return [
        (measure(name).label, f"{figure(measured.value)} {measured.unit}".strip())
        for name, measured in score.measurements.items()
        if name not in MEASURES
    ]


def provenance(score: Score) -> list[tuple[str, str]]:
    tags, calibration, pose = score.acquisition, score.calibration, score.pose
    basis = {"model-labelled": "model-labelled simulations", "site-readers": "the site's own readers"}
    rows = {
        "Equipment": _joined(" ", tags.manufacturer, tags.model),
        "Serial number": tags.serial_number,
        "Station": tags.station_name,
        "Detector": tags.detector_id,
        "Software": tags.software_versions,
        "Target and filter": _joined(" / ", tags.target, tags.filter).lower(),
        "Image": _joined(
            ", ",
            f"{score.width} \N{MULTIPLICATION SIGN} {score.height}",
            f"{score.pixel_size:g} mm pixels" if score.pixel_size else None,
            tags.intent,
            "lossy" if tags.lossy else None,
        ),
        "Phantom": f"{score.phantom} ({score.phantom_kind}, {score.phantom_id})",
        "Pose": pose and f"turned {pose.rotation:z.1f}\N{DEGREE SIGN}{', mirrored' * pose.mirrored}",
        "Algorithm": f"version {score.algorithm_version}",
        "Grades rest on": calibration
        and f"{basis[calibration.origin]} ({calibration.name}, {calibration.id})",
    }
    return [(name, text) for name, text in rows.items() if text]


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
