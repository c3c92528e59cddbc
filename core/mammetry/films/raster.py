"""Reading TIFF, PNG and PGM files into a Film.

Their resolution fields are ignored: most programs write 72 or 96 dots an inch whatever the image.
"""

from typing import Any, BinaryIO

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import PngImagePlugin, PpmImagePlugin

from mammetry.errors import FilmRejected
from mammetry.films.checks import check_size, grey, multi_frame, truncated
from mammetry.films.film import Acquisition, Film


def read_png(stream: BinaryIO) -> Film:
    header = PngImagePlugin.PngImageFile(stream)
    check_size(*header.size)
    if header.n_frames > 1:
        raise multi_frame(header.n_frames)
    header.verify()
    return _film(_decode(stream))


def read_pgm(stream: BinaryIO) -> Film:
    check_size(*PpmImagePlugin.PpmImageFile(stream).size)
    return _film(_decode(stream))


def read_tiff(stream: BinaryIO) -> Film:
    with tifffile.TiffFile(stream, name="film") as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        others = [other.aspage() for other in tiff.pages[1:]]
        if (frames := page.imagedepth + sum(not other.is_reduced for other in others)) > 1:
            raise multi_frame(frames)
        if page.samplesperpixel > 4 or (
            page.samplesperpixel > 1 and page.photometric < 2 and not page.extrasamples
        ):
            raise multi_frame(page.samplesperpixel)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > tiff.filehandle.size:
            raise truncated()
        # tifffile needs a further package for LZW and JPEG, which OpenCV's libtiff has built in.
        pixels = _decode(stream) if page.samplesperpixel == 1 or page.planarconfig == 1 else None
        if pixels is None:
            pixels = grey(np.moveaxis(page.asarray(), 0, -1))
        inverted = page.photometric == tifffile.PHOTOMETRIC.MINISWHITE
        if inverted and pixels.dtype != np.uint8:  # libtiff turns 8-bit images over itself
            pixels = ~pixels
        return _film(pixels, inverted=inverted, lossy=page.compression == tifffile.COMPRESSION.JPEG)


def _decode(stream: BinaryIO) -> NDArray[Any]:
    """Decode with OpenCV, which keeps 16-bit RGB and a PGM's own grey scale, where Pillow changes both."""
    stream.seek(0)
    pixels = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("undecodable")
    return grey(pixels)


def _film(pixels: NDArray[Any], *, inverted: bool = False, lossy: bool = False) -> Film:
    if pixels.dtype not in (np.uint8, np.uint16):
        raise FilmRejected(
            "unsupported_format", f"The pixels are {pixels.dtype}. Save the film with 8 or 16 unsigned bits."
        )
    return Film(pixels, bits=8 * pixels.itemsize, inverted=inverted, acquisition=Acquisition(lossy=lossy))
