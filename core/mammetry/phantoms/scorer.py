"""What the pipeline asks of any phantom, enrolled or built in."""

from typing import Any, Protocol, runtime_checkable

from mammetry.films import Film
from mammetry.phantoms.result import Findings


@runtime_checkable
class Scorer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...

    @property
    def id(self) -> str:
        """A digest of all that decides this phantom's measurements."""

    def locate(self, film: Film) -> Any:
        """Where the phantom lies, in any form that ``measure`` takes. Raises FilmRejected if it is absent."""

    def measure(self, film: Film, placement: Any) -> Findings:
        """The findings. Raises FilmRejected if a closer look shows that the film cannot be scored."""
