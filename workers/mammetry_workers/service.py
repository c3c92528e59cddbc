"""The outside systems of one deployment, in one handle that any thread may use."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Self

from mammetry_workers.broker import Broker
from mammetry_workers.database import Database
from mammetry_workers.database.migrate import migrate
from mammetry_workers.errors import Unavailable
from mammetry_workers.logs import use_standard_logging
from mammetry_workers.settings import Settings
from mammetry_workers.site import Site
from mammetry_workers.store import open_store

DATABASE_FILE = "mammetry.db"


class Service:
    """Making one connects to nothing. ``open`` also gets the database and the store ready."""

    def __init__(self, settings: Settings) -> None:
        use_standard_logging()
        self.settings = settings
        self.database = Database(settings.database_url or settings.data / DATABASE_FILE)
        self.store = open_store(settings)
        self.broker = Broker(settings.broker_url) if settings.broker_url else None
        self.on_work: Callable[[str], None] = lambda queue: None
        """Wakes this process's own workers, if it has any."""
        self.stopping = threading.Event()
        """Set when the process starts to shut down, so that long polls answer at once."""

    @classmethod
    def open(cls, settings: Settings) -> Self:
        service = cls(settings)
        try:
            _ = service.site
            with suppress(OSError):  # a worker in a cluster needs no folder of its own
                settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
                settings.spool.mkdir(mode=0o700, exist_ok=True)
            migrate(service.database)
            service.store.prepare()
        except BaseException:
            service.close()
            raise
        return service

    @cached_property
    def site(self) -> Site:
        return Site.read(self.settings.config)

    def announce(self, queue: str, job_id: str, tasks: int = 1) -> None:
        """Tell the workers of committed work. If they cannot be told now, the sweep tells them."""
        self.on_work(queue)
        if self.broker:
            with suppress(Unavailable):
                self.broker.publish(queue, [job_id] * tasks)

    def check(self) -> dict[str, str | None]:
        """What is wrong with each outside system, or None."""
        checks = {"database": self.database.check, "store": self.store.check}
        if self.broker:
            checks["broker"] = self.broker.check
        faults: dict[str, str | None] = dict.fromkeys(checks)
        for name, check in checks.items():
            try:
                check()
            except Unavailable as error:
                faults[name] = error.message
        return faults

    def close(self) -> None:
        self.database.close()
        self.store.close()
        if self.broker:
            self.broker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
