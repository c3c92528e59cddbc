"""A simulated film as a DICOM digital mammogram."""

import hashlib
import io
from datetime import datetime
from typing import Any

from pydicom import Dataset, FileMetaDataset, uid
from pydicom.datadict import dictionary_VR

from mammetry.films import Acquisition, Film
from mammetry.simulation.exposure import Exposure


def acquisition(exposure: Exposure) -> Acquisition:
    return Acquisition(
        intent="raw" if exposure.output == "raw" else "processed",
        acquired_at=datetime.fromisoformat("2026-01-05T08:00"),
        manufacturer="Mammetry",
        model="Simulator",
        serial_number="SIM",
        station_name="SIM",
        detector_id="SIM-D1",
        software_versions="1",
        kvp=28,
        mas=round(80 * exposure.dose, 3),
        target="TUNGSTEN",
        filter="RHODIUM",
        thickness_mm=45,
        organ_dose_mgy=round(1.2 * exposure.dose, 4),
    )


def dataset(
    film: Film,
    *,
    unit: str | None = None,
    acquired_at: datetime | None = None,
    mas: float | None = None,
    patient: str | None = None,
    **tags: Any,
) -> Dataset:
    """``tags`` are DICOM keywords, and None drops one. The UIDs follow from the pixels and tags."""
    changes: dict[str, Any] = {"acquired_at": acquired_at, "mas": mas}
    if unit is not None:
        changes |= {"serial_number": unit, "station_name": unit[:16], "detector_id": f"{unit[:13]}-D1"}
    made = film.acquisition.model_copy(update={k: v for k, v in changes.items() if v is not None})
    values = _image(film) | _exposure(made) | _study(made, patient) | tags
    identity = hashlib.sha256(values["PixelData"] or b"")
    identity.update(repr({k: v for k, v in values.items() if k != "PixelData"}).encode())
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        values.setdefault(keyword, uid.generate_uid(entropy_srcs=[identity.hexdigest(), keyword]))

    result = _filled(**values)
    result["PixelData"].VR = "OW"
    result.file_meta = FileMetaDataset()
    result.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    result.file_meta.MediaStorageSOPClassUID = values["SOPClassUID"]
    result.file_meta.MediaStorageSOPInstanceUID = values["SOPInstanceUID"]
    return result


def encoded(image: Dataset) -> bytes:
    stream = io.BytesIO()
    image.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def _image(film: Film) -> dict[str, Any]:
    raw = film.acquisition.intent == "raw"
    window = {} if raw else {"WindowCenter": 2 ** (film.bits - 1), "WindowWidth": 2**film.bits}
    return window | {
        "SOPClassUID": uid.DigitalMammographyXRayImageStorageForProcessing
        if raw
        else uid.DigitalMammographyXRayImageStorageForPresentation,
        "PresentationIntentType": "FOR PROCESSING" if raw else "FOR PRESENTATION",
        "ImageType": ["ORIGINAL" if raw else "DERIVED", "PRIMARY", ""],
        "Rows": film.pixels.shape[0],
        "Columns": film.pixels.shape[1],
        "SamplesPerPixel": 1,
        "BitsAllocated": 16,
        "BitsStored": film.bits,
        "HighBit": film.bits - 1,
        "PixelRepresentation": 0,
        "PhotometricInterpretation": "MONOCHROME1" if film.inverted else "MONOCHROME2",
        "PresentationLUTShape": "INVERSE" if film.inverted else "IDENTITY",
        "PixelIntensityRelationship": "LIN" if raw else "LOG",
        "PixelIntensityRelationshipSign": 1 if film.inverted else -1,
        "RescaleIntercept": 0,
        "RescaleSlope": 1,
        "RescaleType": "US",
        "LossyImageCompression": "00",
        "BurnedInAnnotation": "NO",
        "ImagerPixelSpacing": [f"{film.pixel_size:g}"] * 2,
        "PixelData": film.stored.astype("<u2").tobytes(),
    }


def _exposure(made: Acquisition) -> dict[str, Any]:
    return {
        "Manufacturer": made.manufacturer,
        "ManufacturerModelName": made.model,
        "DeviceSerialNumber": made.serial_number,
        "StationName": made.station_name,
        "DetectorID": made.detector_id,
        "DetectorType": "DIRECT",
        "SoftwareVersions": made.software_versions,
        "KVP": made.kvp,
        "Exposure": made.mas and round(made.mas),
        "ExposureInuAs": made.mas and round(made.mas * 1000),
        "AnodeTargetMaterial": made.target,
        "FilterMaterial": made.filter,
        "BodyPartThickness": made.thickness_mm,
        "OrganDose": made.organ_dose_mgy and f"{made.organ_dose_mgy / 100:.8f}",
        "PositionerType": "MAMMOGRAPHIC",
        "OrganExposed": "BREAST",
        "ImageLaterality": "L",
        "PatientOrientation": ["A", "R"],
        "AnatomicRegionSequence": [_code("76752008", "Breast")],
        "ViewCodeSequence": [_code("399162004", "cranio-caudal", ViewModifierCodeSequence=[])],
        "AcquisitionContextSequence": [],
    }


def _study(made: Acquisition, patient: str | None) -> dict[str, Any]:
    values: dict[str, Any] = {
        "SpecificCharacterSet": "ISO_IR 192",
        "Modality": "MG",
        "PatientName": patient or "Phantom^QC",
        "PatientID": f"P{hashlib.sha256(patient.encode()).hexdigest()[:8].upper()}" if patient else "QC",
        "StudyID": "1",
        "SeriesNumber": 1,
        "InstanceNumber": 1,
    }
    values |= dict.fromkeys(
        ("PatientBirthDate", "PatientSex", "ReferringPhysicianName", "AccessionNumber"), ""
    )
    for stage in ("Study", "Series", "Acquisition", "Content"):
        values |= {f"{stage}Date": f"{made.acquired_at:%Y%m%d}", f"{stage}Time": f"{made.acquired_at:%H%M%S}"}
    return values


def _code(value: str, meaning: str, **more: Any) -> Dataset:
    return _filled(CodeValue=value, CodingSchemeDesignator="SCT", CodeMeaning=meaning, **more)


def _filled(**values: Any) -> Dataset:
    result = Dataset()
    for keyword, value in values.items():
        if value is not None:
            result.add_new(keyword, dictionary_VR(keyword), value)
    return result
