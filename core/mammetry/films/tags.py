"""What a DICOM header says about scale and exposure. A malformed optional tag counts as absent."""

import struct
from datetime import datetime
from typing import Literal

from pydicom import Dataset, uid
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue
from pydicom.valuerep import DT

from mammetry.errors import FilmRejected
from mammetry.films.film import PIXEL_SIZE_RANGE, Acquisition

RESULT_MAKER, RESULT_MODEL, RESULT_SERIES = "Mammetry", "Mammetry result", "Mammetry QC"

_ALWAYS_LOSSY = {uid.JPEGBaseline8Bit, uid.JPEGLSNearLossless}


def is_result(header: Dataset) -> bool:
    """Whether this is a report or overlay of ours, which a PACS may forward back to us."""
    return (text(header, "Manufacturer"), text(header, "ManufacturerModelName")) == (
        RESULT_MAKER,
        RESULT_MODEL,
    )


def pixel_size(header: Dataset) -> float | None:
    """PixelSpacing comes first: a resized copy updates it and leaves ImagerPixelSpacing stale."""
    least, most = PIXEL_SIZE_RANGE
    for keyword in ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing"):
        sides = numbers(header, keyword)
        if sides and all(least <= side <= most for side in sides):
            if max(sides) > 1.01 * min(sides):
                raise FilmRejected(
                    "unsupported_format",
                    f"The pixels measure {sides[0]:g} by {sides[1]:g} mm; only square pixels are analysed.",
                )
            return sides[0]
    return None


def acquisition(header: Dataset) -> Acquisition:
    microamp_seconds, decigray = number(header, "ExposureInuAs"), number(header, "OrganDose")
    return Acquisition(
        intent=_intent(header),
        lossy=text(header, "LossyImageCompression") == "01"
        or header.file_meta.TransferSyntaxUID in _ALWAYS_LOSSY,
        acquired_at=_acquired_at(header),
        manufacturer=text(header, "Manufacturer"),
        model=text(header, "ManufacturerModelName"),
        serial_number=text(header, "DeviceSerialNumber"),
        station_name=text(header, "StationName"),
        detector_id=text(header, "DetectorID"),
        software_versions=text(header, "SoftwareVersions"),
        detector_calibrated=text(header, "DateOfLastDetectorCalibration"),
        kvp=number(header, "KVP"),
        mas=microamp_seconds / 1000 if microamp_seconds else number(header, "Exposure"),
        target=text(header, "AnodeTargetMaterial"),
        filter=text(header, "FilterMaterial"),
        thickness_mm=number(header, "BodyPartThickness"),
        organ_dose_mgy=None if decigray is None else round(decigray * 100, 6),
        magnification=number(header, "EstimatedRadiographicMagnificationFactor"),
    )


def _intent(header: Dataset) -> Literal["raw", "processed"] | None:
    match (text(header, "PresentationIntentType") or "").upper():
        case "FOR PROCESSING":
            return "raw"
        case "FOR PRESENTATION":
            return "processed"
    return None


def _acquired_at(header: Dataset) -> datetime | None:
    stamps = [text(header, "AcquisitionDateTime") or ""] + [
        (text(header, f"{stage}Date") or "").replace(".", "")
        + (text(header, f"{stage}Time") or "").replace(":", "")
        for stage in ("Acquisition", "Content", "Series", "Study")
    ]
    for stamp in stamps:
        try:
            if len(stamp) >= 8 and (moment := DT(stamp)):
                return datetime.combine(moment.date(), moment.time())
        except ValueError:
            continue
    return None


def values(header: Dataset, keyword: str) -> list[str]:
    """A tag's values as text. A tag that is absent, empty or malformed has none."""
    try:
        value = header.get(keyword)
    except (ValueError, BytesLengthException, NotImplementedError, OSError, struct.error):
        return []
    items = value if isinstance(value, MultiValue | list) else [value]
    return [word for item in items if item is not None and (word := str(item).strip())]


def text(header: Dataset, keyword: str) -> str | None:
    return "".join(filter(str.isprintable, ", ".join(values(header, keyword))))[:200] or None


def numbers(header: Dataset, keyword: str) -> list[float]:
    try:
        found = [float(value) for value in values(header, keyword)]
    except ValueError:
        return []
    return found if all(abs(value) < 1e12 for value in found) else []


def number(header: Dataset, keyword: str) -> float | None:
    return next(iter(numbers(header, keyword)), None)
