"""Checks on a JPEG, JPEG-LS or JPEG 2000 stream before a decoder sees it.

Decoders trust the stream's own dimensions, which may be far over our limit. Some fill a short stream with
zeros, and GDCM ends the process when it meets stray bytes between segments.
"""

import struct

from pydicom import Dataset

from mammetry.errors import FilmRejected
from mammetry.films.checks import truncated

_END = b"\xff\xd9"
_SCAN = b"\xff\xda"
_JPEG_START = b"\xff\xd8"
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_FRAME_MARKERS = (0xC0, 0xC1, 0xC2, 0xC3, 0xF7)
_OTHER_MARKERS = (0xC4, 0xDB, 0xDD, *range(0xE0, 0xF0), 0xF8, 0xFE, 0xFF)  # tables, notes and fill


def check_codestream(stream: bytes, header: Dataset) -> int:
    """Reject a stream that is cut short or at odds with the header. Returns its bits a sample."""
    if _END not in stream.rstrip(b"\0")[-16:]:
        raise truncated()
    *shape, precision = _jpeg(stream) if stream.startswith(_JPEG_START) else _jpeg_2000(stream)
    if shape != [header.Rows, header.Columns, header.SamplesPerPixel] or precision > header.BitsAllocated:
        raise FilmRejected("damaged", "The compressed pixels do not have the size that the header states.")
    return precision


def _jpeg(stream: bytes) -> tuple[int, int, int, int]:
    at, frames = len(_JPEG_START), []
    while (marker := stream[at : at + 2]) != _SCAN:
        if marker[0] != 0xFF or marker[1] not in (*_FRAME_MARKERS, *_OTHER_MARKERS):
            raise ValueError("stray bytes among the segments")
        if marker[1] in _FRAME_MARKERS:
            frames.append(struct.unpack_from(">BHHB", stream, at + 4))
        at += 1 if marker[1] == 0xFF else 2 + int.from_bytes(stream[at + 2 : at + 4])
    [(precision, rows, columns, samples)] = frames
    return rows, columns, samples, precision


def _jpeg_2000(stream: bytes) -> tuple[int, int, int, int]:
    at = stream.index(_JPEG_2000_START)
    right, bottom, left, top, samples, depth = struct.unpack_from(">4I16xHB", stream, at + 8)
    return bottom - top, right - left, samples, (depth & 0x7F) + 1
