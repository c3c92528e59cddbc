"""What every store does."""

from abc import ABC, abstractmethod
from typing import BinaryIO

from mammetry_workers.errors import NotFound, Unavailable


class Store(ABC):
    """Objects under keys such as ``films/ab12/original``. Each is written once, whole or not at all.

    Every method raises Unavailable when the store is down or full.
    """

    @abstractmethod
    def prepare(self) -> None:
        """Create the folder or bucket if it is not there."""

    @abstractmethod
    def check(self) -> None: ...

    @abstractmethod
    def put(self, key: str, content: bytes | BinaryIO) -> None:
        """Store bytes, or the rest of a stream. They are on disk when this returns."""

    @abstractmethod
    def open(self, key: str) -> BinaryIO:
        """A seekable file, for the caller to close. Raises NotFound."""

    @abstractmethod
    def keys(self, prefix: str) -> list[str]:
        """The keys under ``prefix/``."""

    @abstractmethod
    def remove(self, prefix: str) -> None:
        """Remove whatever is under ``prefix/``."""

    @abstractmethod
    def close(self) -> None: ...

    def read(self, key: str) -> bytes:
        with self.open(key) as stream:
            return stream.read()


def missing() -> NotFound:
    return NotFound(
        "object_missing", "A stored file is missing from the object store. Restore it from a backup."
    )


def unavailable(cause: str) -> Unavailable:
    return Unavailable("store_unavailable", f"The object store is unavailable: {cause}.")
