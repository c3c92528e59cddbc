"""The errors that only the service raises."""

from mammetry.errors import MammetryError


class NotFound(MammetryError):
    """No such job, film, file or phantom."""


class Conflict(MammetryError):
    """The request is well formed, but the present state does not allow it."""


class TooLarge(MammetryError):
    """An upload is over the stated limit."""


class Unavailable(MammetryError):
    """The database, the object store or the broker is down or full. The same request may work later."""
