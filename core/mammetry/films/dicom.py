"""Reading a DICOM file into a Film."""

import io
import zlib
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, dcmread, uid
from pydicom.encaps import get_frame
from pydicom.filereader import read_dataset, read_preamble
from pydicom.pixels.utils import pixel_array

from mammetry.errors import FilmRejected
from mammetry.films import tags
from mammetry.films.checks import check_size, grey, multi_frame, truncated
from mammetry.films.codestream import check_codestream
from mammetry.films.film import Film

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
"""The transfer syntaxes that we read, lossless first, each with a plugin that refuses a short stream."""

_HEADER_BYTES = 32 * 2**20
_PIXEL_DATA = 0x7FE00010
_TOMOSYNTHESIS_CLASSES = {
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.BreastProjectionXRayImageStorageForProcessing,
}
_TOMOSYNTHESIS_TYPES = {"TOMOSYNTHESIS", "TOMO", "TOMO_PROJ", "VOLUME"}


def read_dicom(stream: BinaryIO) -> Film:
    dataset = read_whole(stream)
    stored = _decode(dataset, dataset.file_meta.TransferSyntaxUID)
    if stored.ndim > 2 and dataset.SamplesPerPixel == 1:
        raise multi_frame(len(stored))
    return _film(dataset, grey(stored))


def read_whole(stream: BinaryIO) -> Dataset:
    """A checked data set with all its pixels, not yet decoded."""
    header = read_header(stream)
    check_header(header)
    size = int(header.Rows * header.Columns * header.SamplesPerPixel * header.BitsAllocated // 8)
    dataset = _parse(stream, pixel_bytes=size)
    compressed = dataset.file_meta.TransferSyntaxUID.is_compressed
    if "PixelData" not in dataset or (not compressed and len(dataset.PixelData) < size):
        raise truncated()
    return dataset


def read_header(stream: BinaryIO) -> Dataset:
    """The tags that come before the pixels. The preamble and the file meta group are optional."""
    return _parse(stream, pixel_bytes=0)


def check_header(header: Dataset) -> None:
    """Reject what can be rejected without decoding."""
    types = {word.upper() for word in tags.values(header, "ImageType")}
    sliced = tags.text(header, "SOPClassUID") in _TOMOSYNTHESIS_CLASSES or types & _TOMOSYNTHESIS_TYPES
    if sliced:
        raise FilmRejected("multi_frame", "This is a tomosynthesis object. Send a conventional 2-D exposure.")
    if (frames := int(tags.number(header, "NumberOfFrames") or 1)) > 1:
        raise multi_frame(frames)
    if not header.get("Rows") or not header.get("Columns"):
        raise FilmRejected("not_an_image", "This DICOM object holds no image, or is cut off before it.")
    check_size(header.Columns, header.Rows)
    if header.PhotometricInterpretation == "PALETTE COLOR":
        raise FilmRejected("colour_image", "This is a palette colour image. Export the film as grey levels.")
    if header.BitsAllocated not in (8, 16):
        raise FilmRejected(
            "unsupported_format", f"The film has {header.BitsAllocated:d} bits a pixel; 8 and 16 are read."
        )
    if (syntax := header.file_meta.TransferSyntaxUID) not in DECODERS:
        name = syntax.name if syntax in uid.AllTransferSyntaxes else "an unknown transfer syntax"
        raise FilmRejected(
            "unsupported_format",
            f"Pixels coded as {name} cannot be read. Export the film uncompressed or with lossless coding.",
        )


def _parse(stream: BinaryIO, pixel_bytes: int) -> Dataset:
    """The data set, without its pixels if ``pixel_bytes`` is 0."""
    stream.seek(0)
    read_preamble(stream, force=True)
    meta = read_dataset(stream, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
        # pydicom would inflate the whole file, however large, before the header could be checked.
        limit = _HEADER_BYTES + pixel_bytes
        inflated = io.BytesIO(zlib.decompressobj(-zlib.MAX_WBITS).decompress(stream.read(limit), limit))
        last = _PIXEL_DATA if pixel_bytes else _PIXEL_DATA - 1
        dataset = read_dataset(inflated, False, True, stop_when=lambda tag, *_: tag > last)
        dataset.file_meta = FileMetaDataset(meta)
        return dataset
    stream.seek(0)
    dataset = dcmread(stream, force=True, stop_before_pixels=not pixel_bytes)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _decode(dataset: Dataset, syntax: uid.UID) -> NDArray[Any]:
    decode = partial(pixel_array, dataset, decoding_plugin=DECODERS[syntax])
    if not syntax.is_compressed or syntax == uid.RLELossless:
        return decode()
    precision = check_codestream(get_frame(dataset.PixelData, 0, number_of_frames=1), dataset)
    stored = decode()
    # libjpeg fills the rows after an early end marker with mid-grey, which BitsStored may have masked.
    if syntax in uid.JPEGTransferSyntaxes and np.ptp(stored[-1]) == 0:
        last_row = decode(bits_stored=precision, pixel_representation=0)[-1]
        if (last_row == 2 ** (precision - 1)).all():
            raise truncated()
    return stored


def _film(header: Dataset, stored: NDArray[Any]) -> Film:
    bits = int(header.BitsStored)
    offset = 2 ** (bits - 1) if stored.dtype.kind == "i" else 0
    # A negative rescale slope turns the grey scale over, just as MONOCHROME1 does.
    falling = (tags.number(header, "RescaleSlope") or 1) < 0
    inverted = (header.PhotometricInterpretation == "MONOCHROME1") != falling

    pixels: NDArray[Any] = stored.astype(np.uint8 if bits <= 8 else np.uint16, copy=False)
    if offset:
        pixels += offset
    if inverted:
        np.subtract(2**bits - 1, pixels, out=pixels)
    padding = None
    if (value := tags.number(header, "PixelPaddingValue")) is not None:
        padding = 2**bits - 1 - int(value + offset) if inverted else int(value + offset)
    return Film(pixels, tags.pixel_size(header), bits, inverted, padding, tags.acquisition(header))
