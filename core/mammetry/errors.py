"""The errors that Mammetry raises on purpose.

Each carries a stable ``code`` for programs and a ``message`` for people. A message never holds a patient
identifier or a film's file name.
"""


class MammetryError(Exception):
    """The base of every error that Mammetry raises on purpose."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


class FilmRejected(MammetryError):
    """This film cannot be analysed. Other films of the same batch may be."""


class InvalidRequest(MammetryError, ValueError):
    """An option, table, phantom or calibration is wrong, whichever film it is used with."""
