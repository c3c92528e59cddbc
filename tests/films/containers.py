"""One set of pixels, saved every way that the reader takes."""

import io
import tempfile
from pathlib import Path

import cv2
import gdcm
import numpy as np
import tifffile
from PIL import Image
from pydicom import Dataset, FileMetaDataset, dcmread, dcmwrite, uid


def pixels(bits=12, shape=(48, 64)):
    return np.random.default_rng(bits).integers(3, 2**bits - 9, shape).astype("u1" if bits <= 8 else "u2")


def dataset(array, bits=12, photometric="MONOCHROME2", **tags):
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID = uid.DigitalMammographyXRayImageStorageForProcessing
    data.set_pixel_data(array, photometric, bits)
    data.SOPInstanceUID = "1.2.3.4"
    data.PatientName = "PLANTED^NAME"
    data.ImagerPixelSpacing = [0.1, 0.1]
    for keyword, value in tags.items():
        setattr(data, keyword, value)
    return data


def saved(data):
    buffer = io.BytesIO()
    dcmwrite(buffer, data, enforce_file_format=True)
    return buffer.getvalue()


def dicom(array, syntax=uid.ExplicitVRLittleEndian, **options):
    data = dataset(array, **{"bits": 8 if array.itemsize == 1 else 12, **options})
    if syntax == uid.JPEGLosslessSV1:
        return _jpeg_lossless(saved(data))
    if syntax.is_compressed:
        data.compress(syntax, generate_instance_uid=False)
    if not syntax.is_little_endian:
        data.PixelData = array.byteswap().tobytes()
    data.file_meta.TransferSyntaxUID = syntax
    return saved(data)


def _jpeg_lossless(plain):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "film")
        path.write_bytes(plain)
        reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
        reader.SetFileName(str(path))
        assert reader.Read()
        change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
        change.SetInput(reader.GetImage())
        assert change.Change()
        writer.SetFileName(str(path))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
        assert dcmread(path).file_meta.TransferSyntaxUID == uid.JPEGLosslessSV1
        return path.read_bytes()


def bare(array, implicit):
    data = dataset(array, 8 if array.itemsize == 1 else 12)
    del data.file_meta
    buffer = io.BytesIO()
    dcmwrite(buffer, data, implicit_vr=implicit, little_endian=True)
    return buffer.getvalue()


def tiff(array, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return buffer.getvalue()


def pillow(array, kind, **options):
    buffer = io.BytesIO()
    Image.fromarray(array).save(buffer, kind, **options)
    return buffer.getvalue()


def pgm(array):
    top = 255 if array.itemsize == 1 else 4095
    header = f"P5\n# a comment\n{array.shape[1]} {array.shape[0]}\n{top}\n"
    return header.encode() + array.astype(array.dtype.newbyteorder(">")).tobytes()


def rgb(array):
    return np.stack([array] * 3, axis=-1)


def _inverse(array):
    return (255 if array.itemsize == 1 else 4095) - array


CONTAINERS = {
    "explicit": dicom,
    "implicit": lambda a: dicom(a, uid.ImplicitVRLittleEndian),
    "big-endian": lambda a: dicom(a, uid.ExplicitVRBigEndian),
    "deflated": lambda a: dicom(a, uid.DeflatedExplicitVRLittleEndian),
    "jpeg-lossless": lambda a: dicom(a, uid.JPEGLosslessSV1),
    "jpeg-ls": lambda a: dicom(a, uid.JPEGLSLossless),
    "jpeg-2000": lambda a: dicom(a, uid.JPEG2000Lossless),
    "rle": lambda a: dicom(a, uid.RLELossless),
    "monochrome1": lambda a: dicom(_inverse(a), photometric="MONOCHROME1"),
    "monochrome1-jpeg-ls": lambda a: dicom(_inverse(a), uid.JPEGLSLossless, photometric="MONOCHROME1"),
    "dicom-rgb": lambda a: dicom(rgb(a), photometric="RGB"),
    "no-preamble": lambda a: dicom(a)[132:],
    "no-meta-implicit": lambda a: bare(a, implicit=True),
    "no-meta-explicit": lambda a: bare(a, implicit=False),
    "tiff": tiff,
    "tiff-big-endian": lambda a: tiff(a, byteorder=">"),
    "bigtiff": lambda a: tiff(a, bigtiff=True),
    "tiff-tiled-deflate": lambda a: tiff(a, tile=(32, 32), compression="zlib"),
    "tiff-lzw": lambda a: pillow(a, "TIFF", compression="tiff_lzw"),
    "tiff-white-is-zero": lambda a: tiff(~a, photometric="miniswhite"),
    "tiff-rgb": lambda a: tiff(rgb(a), photometric="rgb"),
    "tiff-rgb-planes": lambda a: tiff(np.stack([a] * 3), photometric="rgb", planarconfig="separate"),
    "png": lambda a: pillow(a, "PNG"),
    "png-rgb": lambda a: cv2.imencode(".png", rgb(a))[1].tobytes(),
    "png-rgba": lambda a: cv2.imencode(".png", np.dstack([rgb(a), ~np.zeros_like(a)]))[1].tobytes(),
    "pgm": pgm,
}
