"""The site's TOML file: where results go, and how DICOM senders are treated."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from mammetry.errors import InvalidRequest
from mammetry_workers.deliveries.destination import KINDS, Destination, destination_class

SECTIONS = ("destinations", "dicom")

Model = TypeVar("Model", bound=BaseModel)


class Site:
    """The parsed file. Each section's model belongs to the code that uses it."""

    def __init__(self, sections: Mapping[str, Any]) -> None:
        for name, section in sections.items():
            if name not in SECTIONS or not isinstance(section, dict):
                raise _invalid(f"{name} is not one of the sections {', '.join(SECTIONS)}")
        self._sections = sections
        self.destinations = {
            name: _destination(name, table) for name, table in sections.get("destinations", {}).items()
        }

    @classmethod
    def read(cls, path: Path | None) -> "Site":
        try:
            return cls(tomllib.loads(path.read_text("utf-8-sig")) if path else {})
        except UnicodeError:
            raise _invalid("it is not UTF-8 text") from None
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise _invalid(str(error)) from None

    def __contains__(self, name: str) -> bool:
        return name in self._sections

    def section(self, name: str, model: type[Model]) -> Model:
        """A section as its model. An absent section is the model's defaults."""
        return _parse(name, self._sections.get(name, {}), model)


def _destination(name: str, table: object) -> Destination:
    if not isinstance(table, dict) or str(table.get("kind")) not in KINDS:
        raise _invalid(f"destinations.{name}.kind must be one of {', '.join(KINDS)}")
    return _parse(f"destinations.{name}", table, destination_class(table["kind"]))


def _parse(place: str, table: object, model: type[Model]) -> Model:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, (place, *fault['loc'])))}: {fault['msg']}" for fault in error.errors())
        raise _invalid(
            "; ".join(faults).replace("Extra inputs are not permitted", "there is no such setting")
        ) from None


def _invalid(cause: str) -> InvalidRequest:
    return InvalidRequest("invalid_config", f"The site file (MAMMETRY_CONFIG) cannot be used: {cause}.")
