"""Running the listener and the watched folder for as long as a service runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mammetry_api.dicom.folder import watching
from mammetry_api.dicom.intake import Intake
from mammetry_api.dicom.listener import listening
from mammetry_workers.service import Service


@contextmanager
def receiving(
    service: Service, *, host: str, port: int | None = None, watch: Path | None = None
) -> Iterator[int | None]:
    """Take films until the block ends. The arguments override the site file. Gives the port, if listening."""
    intake = Intake(service)
    port = intake.config.port if port is None else port
    watch = watch or intake.config.watch
    with ExitStack() as stack:
        if port is not None:
            port = stack.enter_context(listening(intake, host, port))
        if watch is not None:
            stack.enter_context(watching(intake, watch))
        yield port
