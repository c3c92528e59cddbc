"""An incoming object, in a file with no name, so that neither an abort nor a crash leaves it behind."""

import io
import tempfile
from contextlib import suppress
from typing import Any, BinaryIO

from mammetry.errors import MammetryError
from mammetry.films.dicom import check_header
from mammetry.films.reading import dicom_header
from mammetry_workers.errors import TooLarge, Unavailable
from mammetry_workers.settings import Settings


class Spool(io.BytesIO):
    """Passes for the buffer that pynetdicom receives into.

    A sender cannot be answered until it has finished, so past the size limit or on a full disk the rest is
    dropped, and ``film`` raises the cause.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._file: BinaryIO | None = None
        self._size = 0
        self._fault: MammetryError | None = None

    def write(self, data: Any, /) -> int:
        size = memoryview(data).nbytes
        self._size += size
        if self._fault is None:
            try:
                if self._file is None:
                    self._settings.spool.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._file = tempfile.TemporaryFile(dir=self._settings.spool)  # noqa: SIM115
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                self._fault = Unavailable("spool_unavailable", f"Cannot hold the object: {error.strerror}.")
        if self._size > self._settings.max_upload_bytes:
            self._fault = TooLarge("too_large", f"The object is over {self._settings.max_upload_mb} MB.")
        return size

    def film(self) -> BinaryIO:
        if isinstance(self._fault, TooLarge) and self._file and (header := dicom_header(self._file)):
            check_header(header)  # so that tomosynthesis is refused as what it is
        if self._fault:
            raise self._fault
        return self._file or io.BytesIO()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # bytes that a full disk would not take
                self._file.close()
        super().close()
