"""From readers' grades and the scores of the same films to a calibration and its report."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from mammetry.calibration.pairing import pair
from mammetry.errors import InvalidRequest
from mammetry.grading import Calibration, Reading, load_calibration, read_readings
from mammetry.grading.calibration import CANDIDATES, LONGEST_NAME
from mammetry.grading.classifier import GRADES
from mammetry.grading.training import KindReport, train
from mammetry.phantoms.result import Score
from mammetry.records import Record
from mammetry.tables import TableSource


class CalibrationReport(Record):
    calibration: Calibration
    kinds: dict[str, KindReport]
    """The kinds of detail that the readers graded."""
    notes: list[str]


def calibrate(
    readings: TableSource | Iterable[Reading],
    results: Mapping[str, Score | Mapping[str, Any]],
    *,
    name: str = "site",
    origin: Literal["model-labelled", "site-readers"] = "site-readers",
) -> CalibrationReport:
    """Learn to grade as the readers do.

    ``readings`` is a CSV, as a path or bytes. ``results`` maps each film that it names to that film's Score,
    or to the JSON object that ``mammetry score --json`` or the service gives. A kind of detail that nobody
    graded keeps the shipped grading.
    """
    if not 0 < len(name) <= LONGEST_NAME:
        raise InvalidRequest(
            "invalid_calibration", f"A calibration's name has 1 to {LONGEST_NAME} characters."
        )
    graded = (
        list(readings)
        if isinstance(readings, Iterable) and not isinstance(readings, str | bytes)
        else read_readings(readings)
    )
    examples, notes = pair(graded, results)
    if not examples:
        raise InvalidRequest("too_few_readings", " ".join(["No grade could be used.", *notes]))

    kinds, reports = {}, {}
    for kind in CANDIDATES:
        if kind not in examples:
            kinds[kind] = load_calibration().kinds[kind]
            notes.append(f"{kind}: there are no grades, so the shipped, model-labelled grading stays.")
            continue
        kinds[kind], reports[kind] = train(kind, examples[kind], origin)
        if unseen := sorted(set(GRADES[1:]) - set(kinds[kind].best.grades)):
            listed = " or ".join(map(str, unseen))
            notes.append(
                f"{kind}: too few were graded {listed}, so none ever will be. Add films at other doses."
            )
        if reports[kind].best.agreement.exact <= reports[kind].constant_guess.exact:
            notes.append(
                f"{kind}: the constant guess does as well. The films may be too much alike to test it."
            )
    return CalibrationReport(calibration=Calibration(name=name, kinds=kinds), kinds=reports, notes=notes)
