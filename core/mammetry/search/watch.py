"""Telling the caller how far a search has come, and letting the caller stop it."""

from collections.abc import Callable
from dataclasses import dataclass

from mammetry.errors import MammetryError

Progress = Callable[[float], object]
Cancelled = Callable[[], object]


class SearchCancelled(MammetryError):
    """The caller's ``cancelled`` callback asked the search to stop."""


@dataclass
class Watch:
    total: int
    progress: Progress | None
    cancelled: Cancelled | None
    done: int = 0

    def advance(self, pixels: int = 0) -> None:
        if self.cancelled is not None and self.cancelled():
            raise SearchCancelled("cancelled", "The search was cancelled.")
        self.done += pixels
        if self.progress is not None:
            self.progress(self.done / self.total)
