"""Telling a resend from a new film. A PACS that forwards a film may recode it and rewrite its tags."""

import hashlib
from typing import BinaryIO

import numpy as np

from mammetry import FilmRejected, read_film
from mammetry.films.reading import dicom_header
from mammetry.films.tags import text


def instance_key(stream: BinaryIO) -> str | None:
    """A digest of a DICOM file's SOP Instance UID. The UID can lead to a patient, so it is not kept."""
    header = dicom_header(stream)
    stream.seek(0)
    if header is None:
        return None
    uid = text(header, "SOPInstanceUID")
    return hashlib.sha256(uid.encode()).hexdigest() if uid else None


def same_film(one: BinaryIO, other: BinaryIO) -> bool:
    """Whether two files would be analysed alike: the same pixels, pixel size, unit and exposure."""
    try:
        a, b = read_film(one), read_film(other)
    except FilmRejected:
        return False
    finally:
        one.seek(0)
        other.seek(0)
    return (a.pixel_size, a.acquisition) == (b.pixel_size, b.acquisition) and np.array_equal(
        a.pixels, b.pixels
    )
