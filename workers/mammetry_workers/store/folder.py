"""The store of the embedded service."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mammetry_workers.store.base import Store, missing, unavailable


class FolderStore(Store):
    """Each key is a path under ``root``, which only its owner may enter."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def prepare(self) -> None:
        with _outages():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            _sync(self.root.parent)

    def check(self) -> None:
        with _outages(), tempfile.TemporaryFile(dir=self.root, buffering=0) as probe:
            probe.write(bytes(4096))

    def put(self, key: str, content: bytes | BinaryIO) -> None:
        with self._writing(key) as draft, draft.open("wb") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                shutil.copyfileobj(content, file, 2**20)

    def open(self, key: str) -> BinaryIO:
        with _outages():
            try:
                return self._path(key).open("rb")
            except FileNotFoundError:
                self.root.stat()  # an unmounted disk is an outage, not a loss
                raise missing() from None

    def keys(self, prefix: str) -> list[str]:
        with _outages():
            files = (path for path in self._path(prefix).rglob("[!.]*") if path.is_file())
            return sorted(file.relative_to(self.root).as_posix() for file in files)

    def remove(self, prefix: str) -> None:
        with _outages():
            self.root.stat()
            with suppress(FileNotFoundError):
                shutil.rmtree(self._path(prefix))

    def close(self) -> None:
        pass

    def _path(self, key: str) -> Path:
        if not key or key.startswith("/") or ".." in key.split("/"):
            raise ValueError("A key is a path inside the store.")
        return self.root / key

    @contextmanager
    def _writing(self, key: str) -> Iterator[Path]:
        """A draft to fill. It is then flushed and renamed, and the folders that lead to it are flushed."""
        path = self._path(key)
        draft = path.with_name(f".{path.name}.draft")
        folders = [self.root / parent for parent in Path(key).parents]
        with _outages():
            for folder in reversed(folders[:-1]):  # never the root: if that has gone, so has the disk
                folder.mkdir(exist_ok=True)
            try:
                yield draft
                _sync(draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            for folder in folders:
                _sync(folder)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unavailable(error.strerror or type(error).__name__) from error
