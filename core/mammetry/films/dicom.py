"""Reading a DICOM file into a Film."""

from datetime import datetime
from typing import Any, BinaryIO, Literal

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.multival import MultiValue
from pydicom.pixels import pixel_array

from mammetry.errors import FilmRejected
from mammetry.films.checks import check_size, grey, multi_frame
from mammetry.films.film import PIXEL_SIZE_RANGE, Acquisition, Film

DECODERS: dict[str, str] = {
    uid.ExplicitVRLittleEndian: "",
    uid.ImplicitVRLittleEndian: "",
    uid.ExplicitVRBigEndian: "",
    uid.DeflatedExplicitVRLittleEndian: "",
    uid.JPEGLSLossless: "pyjpegls",
    uid.JPEG2000Lossless: "pylibjpeg",
    uid.HTJ2KLossless: "pylibjpeg",
    uid.HTJ2KLosslessRPCL: "pylibjpeg",
    uid.JPEGLosslessSV1: "gdcm",
    uid.JPEGLossless: "gdcm",
    uid.RLELossless: "pylibjpeg",
    uid.JPEGLSNearLossless: "pyjpegls",
    uid.JPEG2000: "pylibjpeg",
    uid.HTJ2K: "pylibjpeg",
    uid.JPEGBaseline8Bit: "pillow",
}
"""The transfer syntaxes that we read, lossless first, each with a pydicom plugin that refuses a short stream."""

_ALWAYS_LOSSY = {uid.JPEGBaseline8Bit, uid.JPEGLSNearLossless}
_TOMOSYNTHESIS = {
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
}
_TOMOSYNTHESIS_TYPES = {"TOMOSYNTHESIS", "TOMO", "TOMO_PROJ", "VOLUME"}


def read_dicom(stream: BinaryIO) -> Film:
    header = read_header(stream)
    check_header(header)
    stream.seek(0)
    dataset = _with_syntax(pydicom.dcmread(stream, force=True))
    if "PixelData" not in dataset:
        raise FilmRejected("truncated", "The file ends before its pixels do. Export or send it again.")
    syntax = dataset.file_meta.TransferSyntaxUID
    if not syntax.is_compressed and len(dataset.PixelData) < _pixel_bytes(dataset):
        raise FilmRejected("truncated", "The file ends before its pixels do. Export or send it again.")
    stored = grey(pixel_array(dataset, decoding_plugin=DECODERS[syntax]))
    return _film(dataset, stored)


def read_header(stream: BinaryIO) -> Dataset:
    """The tags that come before the pixels. The preamble and file meta group are optional."""
    return _with_syntax(pydicom.dcmread(stream, force=True, stop_before_pixels=True))


def check_header(header: Dataset) -> None:
    """Reject what can be rejected without decoding."""
    image_type = {word.upper() for word in _values(header, "ImageType")}
    synthetic = "GENERATED_2D" in image_type
    if not synthetic and (header.get("SOPClassUID") in _TOMOSYNTHESIS or image_type & _TOMOSYNTHESIS_TYPES):
        raise FilmRejected("multi_frame", "This is a tomosynthesis object. Send a single 2-D exposure.")
    if (frames := int(_number(header, "NumberOfFrames") or 1)) > 1:
        raise multi_frame(frames)
    if not header.get("Rows") or not header.get("Columns"):
        raise FilmRejected("not_an_image", "This DICOM object holds no image, or is cut off before it.")
    check_size(header.Columns, header.Rows)
    if header.get("PhotometricInterpretation") == "PALETTE COLOR":
        raise FilmRejected("colour_image", "This is a palette colour image. Export the film as grey levels.")
    if (syntax := header.file_meta.TransferSyntaxUID) not in DECODERS:
        name = syntax.name if syntax.is_transfer_syntax else "a private transfer syntax"
        raise FilmRejected(
            "unsupported_format",
            f"Pixels coded as {name} cannot be read. Export the film uncompressed or with lossless coding.",
        )


def _with_syntax(dataset: Dataset) -> Dataset:
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _pixel_bytes(header: Dataset) -> int:
    return int(header.Rows * header.Columns * header.SamplesPerPixel * header.BitsAllocated // 8)


def _film(header: Dataset, stored: NDArray[Any]) -> Film:
    bits = int(header.BitsStored)
    if not 1 < bits <= 16:
        raise FilmRejected("unsupported_format", f"The film has {bits}-bit pixels; 2 to 16 bits are read.")
    offset = 2 ** (bits - 1) if stored.dtype.kind == "i" else 0
    pixels = stored.astype(np.uint8 if bits <= 8 else np.uint16, copy=False)
    if offset:
        pixels = pixels + offset
    padding = _number(header, "PixelPaddingValue")
    if padding is not None:
        padding += offset
    # A negative rescale slope turns the grey scale over, just as MONOCHROME1 does.
    inverted = (header.PhotometricInterpretation == "MONOCHROME1") != (
        (_number(header, "RescaleSlope") or 1) < 0
    )
    if inverted:
        pixels = (2**bits - 1) - pixels
        padding = None if padding is None else 2**bits - 1 - padding
    return Film(
        pixels,
        pixel_size=_pixel_size(header),
        bits=bits,
        inverted=inverted,
        padding=None if padding is None else int(padding),
        acquisition=acquisition(header),
    )


def _pixel_size(header: Dataset) -> float | None:
    """PixelSpacing comes first: a resized copy updates it and leaves ImagerPixelSpacing stale."""
    least, most = PIXEL_SIZE_RANGE
    for keyword in ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing"):
        sides = _numbers(header, keyword)
        if sides and all(least <= side <= most for side in sides):
            if max(sides) > 1.01 * min(sides):
                raise FilmRejected(
                    "unsupported_format",
                    f"The pixels measure {sides[0]:g} by {sides[1]:g} mm; only square pixels are analysed.",
                )
            return sides[0]
    return None


def acquisition(header: Dataset) -> Acquisition:
    microamp_seconds, decigray = _number(header, "ExposureInuAs"), _number(header, "OrganDose")
    return Acquisition(
        intent=_intent(header),
        lossy=_text(header, "LossyImageCompression") == "01"
        or header.file_meta.TransferSyntaxUID in _ALWAYS_LOSSY,
        acquired_at=_acquired_at(header),
        manufacturer=_text(header, "Manufacturer"),
        model=_text(header, "ManufacturerModelName"),
        serial_number=_text(header, "DeviceSerialNumber"),
        station_name=_text(header, "StationName"),
        detector_id=_text(header, "DetectorID"),
        software_versions=_text(header, "SoftwareVersions"),
        detector_calibrated=_text(header, "DateOfLastDetectorCalibration"),
        kvp=_number(header, "KVP"),
        mas=microamp_seconds / 1000 if microamp_seconds else _number(header, "Exposure"),
        target=_text(header, "AnodeTargetMaterial"),
        filter=_text(header, "FilterMaterial"),
        thickness_mm=_number(header, "BodyPartThickness"),
        organ_dose_mgy=None if decigray is None else round(decigray * 100, 6),
        magnification=_number(header, "EstimatedRadiographicMagnificationFactor"),
    )


def _intent(header: Dataset) -> Literal["raw", "processed"] | None:
    match (_text(header, "PresentationIntentType") or "").upper():
        case "FOR PROCESSING":
            return "raw"
        case "FOR PRESENTATION":
            return "processed"
    return None


def _acquired_at(header: Dataset) -> datetime | None:
    stamps = [_text(header, "AcquisitionDateTime") or ""] + [
        (_text(header, f"{stage}Date") or "").replace(".", "")
        + (_text(header, f"{stage}Time") or "").replace(":", "")
        for stage in ("Acquisition", "Content", "Series", "Study")
    ]
    for stamp in stamps:
        try:
            if len(stamp) >= 8 and (moment := pydicom.valuerep.DT(stamp)):
                return datetime.combine(moment.date(), moment.time())
        except ValueError:
            continue
    return None


def _values(header: Dataset, keyword: str) -> list[str]:
    """A tag's values as text. A tag that is absent, empty or malformed has none."""
    try:
        value = header.get(keyword)
    except (ValueError, pydicom.errors.BytesLengthException):
        return []
    items = value if isinstance(value, MultiValue | list) else [value]
    return [text for item in items if item is not None and (text := str(item).strip())]


def _text(header: Dataset, keyword: str) -> str | None:
    text = "".join(letter for letter in ", ".join(_values(header, keyword)) if letter.isprintable())
    return text[:200] or None


def _numbers(header: Dataset, keyword: str) -> list[float]:
    try:
        numbers = [float(value) for value in _values(header, keyword)]
    except ValueError:
        return []
    return numbers if all(abs(number) < 1e12 for number in numbers) else []


def _number(header: Dataset, keyword: str) -> float | None:
    return next(iter(_numbers(header, keyword)), None)
