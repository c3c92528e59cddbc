"""Phantoms that need no enrolment, because a definition says all about them."""

from functools import cache
from pathlib import Path

from mammetry.phantoms.definition import MAX_BYTES, FlatDefinition, invalid, read_definition, shipped
from mammetry.phantoms.scorer import Scorer

FILE_NAME = "definition.toml"


def load_drawn(source: str | Path | bytes) -> Scorer:
    """The phantom with a built-in name, or in TOML: a file, a folder's definition.toml, or bytes."""
    if source in ("acr-dm", "flat"):
        return _built_in(source)
    if not isinstance(source, bytes):
        path = Path(source)
        try:
            with (path / FILE_NAME if path.is_dir() else path).open("rb") as stream:
                source = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise invalid(f"it cannot be opened ({error.strerror})") from None
    definition = read_definition(source)
    if isinstance(definition, FlatDefinition):
        from mammetry.phantoms.flat.field import FlatField

        return FlatField(definition, definition.name, definition.id)
    if definition.insert is None:
        raise invalid("it has no [insert] to be found by. Enrol the phantom, and give this file as --rules")
    from mammetry.phantoms.acr.digital import DrawnInsert

    return DrawnInsert(definition, definition.insert, definition.name, definition.id)


@cache
def _built_in(name: str) -> Scorer:
    return load_drawn(shipped(name))
