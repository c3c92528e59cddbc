"""The CSV of rough clicks that says where each group lies on the first enrolment film."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mammetry.errors import InvalidRequest
from mammetry.tables import TableSource, read_table, write_table

GROUPS: dict[str, dict[str, str]] = {
    "tormam": {"particles": "ABCDEF", "filament": "ABCDEF", "disk": "ABCDEF"},
    "acr-small": {"fibre": "ABCDEF", "specks": "ABCDE", "mass": "ABCDE"},
}
"""For each kind of phantom that is enrolled, the names of its groups by kind of detail, easiest first."""

_COLUMNS = ("kind", "group", "x", "y")
_SPELLINGS = {"particle": "particles", "speck": "specks", "disc": "disk", "fiber": "fibre", "masse": "mass"}
_LEAST_CLICKS = 3


class Click(NamedTuple):
    kind: str
    group: str
    x: float
    y: float


def read_regions(source: TableSource, groups: Mapping[str, str], size: tuple[int, ...]) -> list[Click]:
    """The clicks in the order of ``groups``. A row with neither x nor y is a group that was not placed."""
    clicks: dict[tuple[str, str], Click] = {}
    for row in read_table(source, _COLUMNS):
        if not row["x"] and not row["y"]:
            continue
        word, name = row["kind"].lower(), row["group"].upper()
        kind = word if word in groups else _SPELLINGS.get(word.removesuffix("s"), word.removesuffix("s"))
        if kind not in groups:
            raise row.error(f"kind should be one of {', '.join(groups)}, not {row['kind'][:40]!r}.")
        if name not in list(groups[kind]):
            raise row.error(
                f"group should be a letter from A to {groups[kind][-1]}, not {row['group'][:40]!r}."
            )
        click = Click(kind, name, row.number("x"), row.number("y"))
        if not (0 <= click.x < size[1] and 0 <= click.y < size[0]):
            raise row.error(
                f"({click.x:g}, {click.y:g}) is off the first film, which is {size[1]} x {size[0]} pixels. "
                "x is the column and y the row, from the top left."
            )
        if clicks.setdefault((kind, name), click) != click:
            raise row.error(f"{kind} {name} was already given another place.")
    if len(clicks) < _LEAST_CLICKS:
        raise InvalidRequest("invalid_table", f"The CSV must place at least {_LEAST_CLICKS} groups.")
    return [clicks[kind, name] for kind, names in groups.items() for name in names if (kind, name) in clicks]


def missing_groups(clicks: Iterable[Click], groups: Mapping[str, str]) -> list[tuple[str, str]]:
    placed = {(click.kind, click.group) for click in clicks}
    return [(kind, name) for kind, names in groups.items() for name in names if (kind, name) not in placed]


def write_regions(clicks: list[Click], groups: Mapping[str, str]) -> bytes:
    """A CSV that ``read_regions`` takes, with an empty row to fill in for each group that is missing."""
    rows = [(click.kind, click.group, round(click.x, 1), round(click.y, 1)) for click in clicks]
    return write_table(_COLUMNS, [*rows, *((*group, "", "") for group in missing_groups(clicks, groups))])
