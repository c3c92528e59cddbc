"""The ways in which a caller is turned away."""

from mammetry.errors import MammetryError


class NotSignedIn(MammetryError):
    """The caller gave no credentials, or wrong ones."""


class Forbidden(MammetryError):
    """The caller is known, and may not do this."""


class Throttled(MammetryError):
    """There have been too many wrong passwords."""
