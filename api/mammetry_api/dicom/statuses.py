"""Errors as DICOM statuses (PS3.4 table B.2-1, PS3.7 annex C), for C-STORE and STOW-RS alike."""

from enum import IntEnum

from mammetry.errors import FilmRejected, MammetryError
from mammetry_workers.errors import TooLarge, Unavailable


class Status(IntEnum):
    SUCCESS = 0x0000
    PROCESSING_FAILURE = 0x0110
    OUT_OF_RESOURCES = 0xA700
    CANNOT_UNDERSTAND = 0xC000


def status_of(error: MammetryError) -> Status:
    """Senders try again after OUT_OF_RESOURCES, so it is kept for what may work later."""
    if isinstance(error, Unavailable):
        return Status.OUT_OF_RESOURCES
    if isinstance(error, FilmRejected | TooLarge):
        return Status.CANNOT_UNDERSTAND
    return Status.PROCESSING_FAILURE
