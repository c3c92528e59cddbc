"""A film's results as DICOM objects, filed in the film's own study."""

import io
import json
import uuid
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, ParamSpec

import highdicom as hd
import numpy as np
from PIL import Image
from pydicom import Dataset, uid

from mammetry import __version__
from mammetry.films.tags import RESULT_MAKER, RESULT_MODEL, RESULT_SERIES
from mammetry.phantoms.result import Score
from mammetry.reports.dicom_report import CODING_SCHEME, report_content

P = ParamSpec("P")

_NAMESPACE = uuid.UUID("4f1c6f0e-6d0b-4a53-9a39-7a0c5d1f3b62")
_MAY_BE_EMPTY = (
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "ReferringPhysicianName",
)


def _silent(build: Callable[P, Dataset]) -> Callable[P, Dataset]:
    """pydicom and highdicom warn about a malformed patient name by quoting it."""

    @wraps(build)
    def quietly(*args: P.args, **kwargs: P.kwargs) -> Dataset:
        with warnings.catch_warnings(action="ignore"):
            return build(*args, **kwargs)

    return quietly


@_silent
def structured_report(header: Dataset, score: Score, key: str, verdict: str | None = None) -> Dataset:
    """The measurements as a Comprehensive SR. The same ``key`` gives the same UIDs."""
    source = _reference(header)
    report = hd.sr.ComprehensiveSR(
        evidence=[source],
        content=report_content(source, score, verdict, lambda part: _uid(key, part), _uid("device")),
        is_complete=True,
        is_final=True,
        coding_schemes=[CODING_SCHEME],
        **_series(key, "report", 9001),
    )
    return _filed(report, header)


@_silent
def secondary_capture(header: Dataset, overlay: bytes, key: str) -> Dataset:
    """The overlay picture, given as PNG."""
    source = _reference(header)
    capture = hd.sc.SCImage(
        np.asarray(Image.open(io.BytesIO(overlay)).convert("RGB")),
        photometric_interpretation="RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("A", "F"),
        study_instance_uid=source.StudyInstanceUID,
        **_series(key, "overlay", 9002),
    )
    capture.PatientOrientation, capture.Laterality = [], ""  # a phantom has neither
    capture.ConversionType = "WSD"
    capture.QualityControlImage = "YES"
    capture.SourceImageSequence = [_pointer(source)]
    return _filed(capture, header)


@_silent
def encapsulated_pdf(header: Dataset, pdf: bytes, key: str) -> Dataset:
    source = _reference(header)
    document = hd.SOPClass(
        source.StudyInstanceUID,
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        **_series(key, "pdf", 9003),
    )
    document.ConversionType = "WSD"
    document.BurnedInAnnotation = "NO"
    document.DocumentTitle = "Phantom quality control"
    document.ConceptNameCodeSequence = []
    document.AcquisitionDateTime = None
    document.SourceInstanceSequence = [_pointer(source)]
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    document.EncapsulatedDocumentLength = len(pdf)
    return _filed(document, header)


def _uid(*parts: str) -> str:
    return f"2.25.{uuid.uuid5(_NAMESPACE, json.dumps(parts)).int}"


def _series(key: str, kind: str, number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": _uid(key, kind, "series"),
        "series_number": number,
        "series_description": f"{RESULT_SERIES} {kind}",
        "sop_instance_uid": _uid(key, kind),
        "instance_number": 1,
        "manufacturer": RESULT_MAKER,
        "manufacturer_model_name": RESULT_MODEL,
        "software_versions": __version__,
        "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
    }


def _reference(header: Dataset) -> Dataset:
    """The film's UIDs alone. highdicom refuses the missing and malformed patient tags of real films."""
    source = Dataset()
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "SOPClassUID"):
        setattr(source, keyword, header[keyword].value)
    for keyword in _MAY_BE_EMPTY:
        setattr(source, keyword, None)
    return source


def _pointer(source: Dataset) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = source.SOPClassUID
    item.ReferencedSOPInstanceUID = source.SOPInstanceUID
    return item


def _filed(result: Dataset, header: Dataset) -> Dataset:
    """Give a result the patient and study exactly as the film has them, so that a PACS joins the two."""
    for keyword in (*_MAY_BE_EMPTY, "IssuerOfPatientID", "StudyDescription"):
        with suppress(KeyError):
            result.add(header[keyword])
    result.SpecificCharacterSet = "ISO_IR 192"
    if "PatientName" in header:  # as text, or its bytes would keep the film's character set
        result.PatientName = str(header.PatientName or "")
    result.ReferringPhysicianName = str(result.ReferringPhysicianName or "")
    return result
