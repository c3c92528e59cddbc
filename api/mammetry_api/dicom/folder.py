"""A watched folder that a unit or PACS exports into. Nothing in it is ever moved, changed or deleted."""

import hashlib
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

import sqlalchemy as sa
import structlog

from mammetry.errors import FilmRejected, InvalidRequest, MammetryError
from mammetry.films.reading import check_whole
from mammetry_api.dicom.intake import Intake, Origin
from mammetry_workers.database import upsert
from mammetry_workers.dicom.tables import watched_files
from mammetry_workers.errors import TooLarge

log = structlog.get_logger()

SETTLE_SECONDS = 2.0
"""How long a file must stay unchanged before it is looked at."""
PATIENCE_SECONDS = 600.0
"""How long a file that looks half written is waited for, before it is sent on to be rejected."""
RETRY_SECONDS = 20.0

_PARTIAL_SUFFIXES = {".crdownload", ".filepart", ".part", ".partial", ".tmp"}


@contextmanager
def watching(intake: Intake, folder: Path) -> Iterator[None]:
    if not folder.is_dir():
        raise InvalidRequest("invalid_folder", f"The folder to watch, {folder}, does not exist.")
    if intake.service.settings.data.resolve().is_relative_to(folder.resolve()):
        raise InvalidRequest("invalid_folder", "The folder to watch must not hold the service's own data.")
    watcher, stop = Watcher(intake, folder), threading.Event()

    def watch() -> None:
        while not stop.wait(SETTLE_SECONDS / 2):
            try:
                watcher.scan(time.monotonic(), stop)
            except Exception:
                log.exception("failed to scan the watched folder")

    thread = threading.Thread(target=watch, name="watch", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Watcher:
    """Polls, since network shares send no change events.

    What has been taken is remembered in the database, so a film that was deleted from the service does not
    come back at the next start.
    """

    def __init__(self, intake: Intake, folder: Path) -> None:
        self._intake = intake
        self._folder = folder.resolve()
        self._first_seen: dict[str, float] = {}
        self._next_look: dict[str, float] = {}

    def scan(self, now: float, stop: threading.Event | None = None) -> None:
        present = dict(self._files())
        self._first_seen = {mark: self._first_seen.get(mark, now) for mark in present}
        self._next_look = {mark: self._next_look.get(mark, now + SETTLE_SECONDS) for mark in present}
        for mark, path in present.items():
            if self._next_look[mark] <= now and not (stop and stop.is_set()):
                done = self._look(path, mark, may_wait=now - self._first_seen[mark] < PATIENCE_SECONDS)
                self._next_look[mark] = float("inf") if done else now + RETRY_SECONDS

    def _files(self) -> Iterator[tuple[str, Path]]:
        for parent, folders, names in os.walk(self._folder):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
                with suppress(OSError):
                    if path.suffix.lower() not in _PARTIAL_SUFFIXES and S_ISREG(
                        (found := path.lstat()).st_mode
                    ):
                        yield _fingerprint(path, found), path

    def _look(self, path: Path, mark: str, *, may_wait: bool) -> bool:
        """Take a file if it is ready. Returns whether we have finished with it."""
        database = self._intake.service.database
        try:
            with database.read() as connection:
                if connection.scalar(sa.select(watched_files).where(watched_files.c.fingerprint == mark)):
                    return True
            with path.open("rb") as file:
                state = _state(file)
                if (state == "unfinished" and may_wait) or mark != _fingerprint(
                    path, os.fstat(file.fileno())
                ):
                    return False
                if state != "stray":
                    self._take(file)
            with database.write() as tx:
                tx.execute(upsert(tx, watched_files).values(fingerprint=mark).on_conflict_do_nothing())
        except (MammetryError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.message
            log.warning("could not take a watched file; will try again", cause=cause)
            return False
        except Exception:  # one file must not hold up those after it
            log.exception("failed to take a watched file; will try again")
            return False
        return True

    def _take(self, file: BinaryIO) -> None:
        try:
            self._intake.take(file, Origin("folder", "watched folder"))
        except TooLarge as error:
            log.warning("passed over a watched file", cause=error.message)


def _fingerprint(path: Path, found: os.stat_result) -> str:
    return hashlib.sha256(b"%s %d %d" % (os.fsencode(path), found.st_size, found.st_mtime_ns)).hexdigest()


def _state(file: BinaryIO) -> str:
    """Whether a file is ``stray`` (DICOMDIR, a note, a viewer), ``unfinished`` or ``whole``."""
    try:
        check_whole(file)
    except FilmRejected as error:
        if error.code in ("empty", "not_an_image"):
            return "stray"
        return "unfinished" if error.code in ("truncated", "damaged") else "whole"
    # Windows sets a copy's full size first, and fills it afterwards.
    file.seek(max(0, file.seek(0, os.SEEK_END) - 2**16))
    return "whole" if any(file.read()) else "unfinished"
