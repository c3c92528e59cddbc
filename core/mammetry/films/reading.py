"""The one way from a file to a Film."""

import errno
import io
import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from mammetry.errors import FilmRejected, MammetryError
from mammetry.films.film import Film, check_pixel_size

if TYPE_CHECKING:
    from pydicom import Dataset

T = TypeVar("T")
FilmSource = Film | NDArray[Any] | str | os.PathLike[str] | bytes | BinaryIO


def read_film(source: FilmSource, *, pixel_size: float | None = None) -> Film:
    """Read a DICOM, TIFF, PNG or PGM film from a path, bytes or a seekable binary file.

    The format is told from the content, never the name. A Film or a 2-D array passes through.
    ``pixel_size``, in mm, overrides the header's.

    Raises FilmRejected, with the cause, for anything that is not one whole grey image.
    """
    check_pixel_size(pixel_size)
    if isinstance(source, Film):
        film = source
    elif isinstance(source, np.ndarray):
        film = Film(source)
    elif isinstance(source, bytes):
        film = _read(io.BytesIO(source))
    elif isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as stream:
                film = _read(stream)
        except OSError as error:
            raise FilmRejected("unreadable", f"The file cannot be opened: {error.strerror}.") from None
    elif hasattr(source, "seek"):
        film = _read(source)
    else:
        raise TypeError(f"A film is one path, bytes, binary file or 2-D array, not {type(source).__name__}.")
    return film if pixel_size is None else replace(film, pixel_size=pixel_size)


def dicom_header(stream: BinaryIO) -> "Dataset | None":
    """The tags before a file's pixels, or None if it is not readable DICOM. They may name a patient."""
    stream.seek(0)
    if not _is_dicom(stream.read(132)):
        return None
    from mammetry.films.dicom import read_header

    try:
        return _guarded("DICOM", read_header, stream)
    except FilmRejected:
        return None


def check_whole(stream: BinaryIO) -> None:
    """Reject what read_film would for being cut short or no film, without running a DICOM decoder."""
    if dicom_header(stream) is None:
        _read(stream)
    else:
        from mammetry.films.dicom import read_whole

        _guarded("DICOM", read_whole, stream)


def _read(stream: BinaryIO) -> Film:
    stream.seek(0)
    return _guarded(*_format(stream.read(132)), stream)


def _guarded(name: str, reader: Callable[[BinaryIO], T], stream: BinaryIO) -> T:
    """Run a reader. Libraries' warnings and errors quote tags that may name a patient: pass on neither."""
    stream.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return reader(stream)
    except (MammetryError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault, not the film's
        raise FilmRejected(
            "damaged", f"This {name} file is truncated or damaged. Export or send it again."
        ) from None


def _format(start: bytes) -> tuple[str, Callable[[BinaryIO], Film]]:
    """A file's format and reader. Each reader's libraries are imported only when one is met."""
    if not start:
        raise FilmRejected("empty", "The file is empty.")
    if _is_dicom(start):
        from mammetry.films.dicom import read_dicom

        return "DICOM", read_dicom
    from mammetry.films import raster

    if start.startswith(b"\x89PNG"):
        return "PNG", raster.read_png
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        return "TIFF", raster.read_tiff
    if start.startswith((b"P2", b"P3", b"P5", b"P6")) and start[2:3].isspace():
        return "PGM", raster.read_pgm
    raise FilmRejected("not_an_image", "This is not a DICOM, TIFF, PNG or PGM image.")


def _is_dicom(start: bytes) -> bool:
    """Whether a file's first 132 bytes are DICOM's. With no preamble, it opens with group 2 or 8."""
    return start[128:132] == b"DICM" or start.startswith(
        (b"\x02\x00\x00\x00", b"\x02\x00\x01\x00", b"\x08\x00")
    )
