"""The base of results, options and stored formats."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen, validated value that converts to and from JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")
