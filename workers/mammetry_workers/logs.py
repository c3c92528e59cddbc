"""One JSON object a line on standard error, from our code and from libraries alike."""

import logging
import sys
import threading
import traceback
import warnings

import structlog
from structlog.typing import ExcInfo, Processor

from mammetry.errors import MammetryError


def use_standard_logging() -> None:
    """Hand our events to ``logging``. Left alone, structlog would print local variables."""
    if not structlog.is_configured():
        structlog.configure(
            processors=[
                structlog.stdlib.filter_by_level,
                *_processors(),
                structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
            ],
            logger_factory=lambda *_: logging.getLogger("mammetry"),
            wrapper_class=structlog.stdlib.BoundLogger,
        )


def configure_logging(level: str = "info") -> None:
    use_standard_logging()
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(default=str),
            foreign_pre_chain=[structlog.stdlib.add_logger_name, *_processors()],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("mammetry").setLevel(level.upper())
    # The imaging libraries quote the values of tags, which may name a patient.
    for noisy in ("pydicom", "pynetdicom", "highdicom", "tifffile", "urllib3", "sqlalchemy.pool"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL + 1)
    # So do their warnings, which ``catch_warnings`` cannot hold back while other threads use it too.
    warnings.showwarning = _log_warning


def log_thread_fault(fault: threading.ExceptHookArgs) -> None:
    """For ``threading.excepthook``. Python's own prints the exception's message."""
    structlog.get_logger().error("thread raised", exc_info=fault.exc_value)


def _log_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: object = None,
    line: str | None = None,
) -> None:
    """A warning's type and place, without its message."""
    structlog.get_logger().warning("library warned", category=category.__name__, place=f"{filename}:{lineno}")


def _processors() -> list[Processor]:
    return [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.ExceptionRenderer(_without_message),
    ]


def _without_message(exc_info: ExcInfo) -> str:
    """An exception's type and place. Another library's message may quote a film's tags, so it is left out."""
    kind, error, frames = exc_info
    said = f": {error.message}" if isinstance(error, MammetryError) else ""
    return "".join(traceback.format_tb(frames)) + f"{kind.__module__}.{kind.__qualname__}{said}"
