"""Units' histories as one table: a row for each film, and a column for each measure, with its unit."""

from collections.abc import Sequence

from mammetry.tables import write_table
from mammetry.trending import UnitHistory
from mammetry.trends import MEASURES

_SETUP = ("phantom", "phantom_id", "protocol", "intent", "detector_id", "algorithm_version", "calibration_id")


def trend_csv(units: Sequence[UnitHistory]) -> bytes:
    films = [(unit, series, point) for unit in units for series in unit.series for point in series.points]
    names = [name for name in MEASURES if any(name in point.observation.values for _, _, point in films)]
    header = [
        *("Unit", "Taken", "Film", "Verdict", "Drifting", "Change from baseline (%)", "Moving average"),
        *(MEASURES[name].heading for name in names),
        *("Passed", "Reason", "Signed off by"),
        *(name.replace("_", " ").capitalize() for name in _SETUP),
    ]
    rows = [
        [
            unit.name,
            point.observation.taken_at.isoformat(" ", "seconds"),
            point.film,
            point.judgement.verdict,
            point.judgement.drifting,
            point.judgement.percent,
            point.judgement.ewma,
            *(point.observation.values.get(name) for name in names),
            point.observation.passed,
            point.judgement.reason,
            point.signed_by,
            *(getattr(series.setup, name) for name in _SETUP),
        ]
        for unit, series, point in films
    ]
    return write_table(header, rows)
