"""The processes and threads that keep jobs moving."""

from mammetry_workers.runners.embedded import drain, embedded_service

__all__ = ["drain", "embedded_service"]
