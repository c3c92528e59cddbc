"""Getting a film's bytes into the store, reading them once."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from mammetry_workers.dicom.identity import instance_key
from mammetry_workers.errors import TooLarge
from mammetry_workers.service import Service

_HEADER_BYTES = 2**20


@dataclass(frozen=True)
class Upload:
    """A film on its way in. A stream is read from where it stands, and need not be seekable."""

    content: Path | bytes | BinaryIO


@dataclass(frozen=True)
class Stored:
    sha256: str
    size: int
    instance_key: str | None


def store_upload(service: Service, key: str, upload: Upload) -> Stored:
    content, limit = upload.content, service.settings.max_upload_bytes
    if not isinstance(content, Path):
        meter = _Meter(io.BytesIO(content) if isinstance(content, bytes) else content, limit)
        service.store.put(key, cast(BinaryIO, meter))
        return meter.reading()
    _check_size(content.stat().st_size, limit)
    with content.open("rb") as stream:
        return store_upload(service, key, Upload(stream))


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge("too_large", f"The film is over the limit of {limit // 2**20} MB.")


class _Meter:
    """Hashes and counts a stream as it is read, and keeps its header."""

    def __init__(self, stream: BinaryIO, limit: int) -> None:
        self._stream, self._limit = stream, limit
        self._hash = hashlib.sha256()
        self._size = 0
        self._header = io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        chunk = self._stream.read(size)
        self._header.write(chunk[: max(_HEADER_BYTES - self._size, 0)])
        self._size += len(chunk)
        _check_size(self._size, self._limit)
        self._hash.update(chunk)
        return chunk

    def reading(self) -> Stored:
        self._header.seek(0)
        return Stored(self._hash.hexdigest(), self._size, instance_key(self._header))
