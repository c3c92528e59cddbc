"""A score as the content of a Structured Report, on the measurement report template (TID 1500).

The standard has no codes for phantom scores, so ours are in the private scheme 99MAMMETRY.
"""

import hashlib
from collections.abc import Callable, Iterator

from highdicom import sr
from highdicom.coding_schemes import CodingSchemeIdentificationItem
from pydicom import Dataset

from mammetry.phantoms.result import GroupScore, Score

CODING_SCHEME = CodingSchemeIdentificationItem("99MAMMETRY", name="Mammetry phantom measurements")

_DEVICE = sr.CodedConcept("121007", "DCM", "Device")
_MAMMOGRAPHY = sr.CodedConcept("71651007", "SCT", "Mammography")
_UCUM = {"": "1", "%": "%", "mm": "mm", "cycles/mm": "/mm"}


def report_content(
    source: Dataset, score: Score, verdict: str | None, uid_of: Callable[[str], str], device_uid: str
) -> sr.MeasurementReport:
    """One group for the whole phantom, then one for each group of details."""
    algorithm = sr.AlgorithmIdentification("Mammetry", score.algorithm_version, _parameters(score))

    def group(
        label: str, numbers: Iterator[sr.Measurement], words: Iterator[sr.QualitativeEvaluation]
    ) -> sr.MeasurementsAndQualitativeEvaluations:
        return sr.MeasurementsAndQualitativeEvaluations(
            sr.TrackingIdentifier(uid_of(label), label),
            algorithm_id=algorithm if label == "Phantom" else None,
            measurements=list(numbers),
            qualitative_evaluations=list(words),
            source_images=[sr.SourceImageForMeasurementGroup(source.SOPClassUID, source.SOPInstanceUID)],
        )

    observer = sr.ObserverContext(_DEVICE, sr.DeviceObserverIdentifyingAttributes(device_uid, "Mammetry"))
    return sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=observer),
        procedure_reported=_MAMMOGRAPHY,
        imaging_measurements=[
            group("Phantom", _figures(score), _outcomes(score, verdict)),
            *(group(f"{each.kind} {each.name}", _grades(each), _omission(each)) for each in score.groups),
        ],
    )


def _parameters(score: Score) -> list[str]:
    stated = [f"phantom={score.phantom}", f"phantom_id={score.phantom_id}"]
    if score.calibration:
        stated += [f"calibration={score.calibration.id}", f"grades={score.calibration.origin}"]
    return stated


def _figures(score: Score) -> Iterator[sr.Measurement]:
    figures = {
        "quality index": score.quality_index,
        "quality index uncertainty": score.quality_index_uncertainty,
        **{f"{kind} total": total for kind, total in score.totals.items()},
    }
    yield from (_number(name, value) for name, value in figures.items() if value is not None)
    yield from (_number(name, each.value, each.unit) for name, each in score.measurements.items())


def _outcomes(score: Score, verdict: str | None) -> Iterator[sr.QualitativeEvaluation]:
    if score.passed is not None:
        yield sr.QualitativeEvaluation(_code("pass mark"), _code("passed" if score.passed else "failed"))
    if verdict:
        yield sr.QualitativeEvaluation(_code("verdict"), _code(verdict))


def _grades(group: GroupScore) -> Iterator[sr.Measurement]:
    yield from (_number("grade", grade) for grade in group.grades or [])
    if group.visibility is not None:
        yield _number("visibility", group.visibility)


def _omission(group: GroupScore) -> Iterator[sr.QualitativeEvaluation]:
    if group.grades is None:
        yield sr.QualitativeEvaluation(_code("status"), _code("not measured"))


def _number(name: str, value: float, unit: str = "") -> sr.Measurement:
    ucum = _UCUM.get(unit) or "{" + "_".join(unit.encode("ascii", "ignore").decode().split())[:14] + "}"
    return sr.Measurement(_code(name), value, sr.CodedConcept(ucum, "UCUM", unit or "no units"))


def _code(name: str) -> sr.CodedConcept:
    """A code's value holds 16 characters, so it is a digest of its meaning, and never changes."""
    meaning = name.replace("_", " ").capitalize()[:64]
    return sr.CodedConcept(hashlib.sha256(meaning.encode()).hexdigest()[:8].upper(), "99MAMMETRY", meaning)
