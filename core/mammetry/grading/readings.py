"""Readers' grades, and the CSV that holds them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mammetry.errors import InvalidRequest
from mammetry.grading.calibration import CANDIDATES
from mammetry.grading.classifier import GRADES
from mammetry.tables import Row, TableSource, read_table, write_table

COLUMNS = ("film", "kind", "group", "detail", "grade", "reader", "reading")
_BLANK = ("", "-", "na", "n/a")


@dataclass(frozen=True)
class Reading:
    """One reader's grade for one detail of one film."""

    film: str
    kind: str
    group: str
    detail: int
    """Counted from 1, in the order of a result's ``grades``."""
    grade: int
    reader: str = ""
    reading: str = ""
    """Tells one reader's sittings apart."""
    line: int = field(default=0, compare=False)
    """Where it stands in the CSV that it was read from."""


def write_readings(readings: Iterable[Reading]) -> bytes:
    return write_table(COLUMNS, ([getattr(reading, name) for name in COLUMNS] for reading in readings))


def read_readings(source: TableSource) -> list[Reading]:
    """The grades in a CSV. A row whose grade is empty was not read, and a row given twice counts once."""
    found: dict[tuple[object, ...], Reading] = {}
    for row in read_table(source, ("film", "kind", "group", "grade")):
        for new in _readings(row):
            key = (folded(new.film), new.kind, new.group, new.detail, new.reader, new.reading)
            old = found.setdefault(key, new)
            if old.grade != new.grade:
                raise row.error(
                    f"it grades the same detail as line {old.line}, and differently. "
                    "Tell the two apart in a reader or reading column."
                )
    if not found:
        raise InvalidRequest("invalid_table", "The CSV holds no grades.")
    return list(found.values())


def folded(name: str) -> str:
    """A name, whatever its case, its accents' encoding, or the apostrophe that disarms a formula."""
    return unicodedata.normalize("NFKC", name).casefold().removeprefix("'")


def _readings(row: Row) -> Iterator[Reading]:
    if row["grade"].lower() in _BLANK:
        return
    if not row["film"] or not row["group"]:
        raise row.error("it has a grade, but no film or no group. Fill them in on every row.")
    kinds = {kind.rstrip("s"): kind for kind in CANDIDATES}
    if not (kind := kinds.get(folded(row["kind"]).replace("disc", "disk").rstrip("s"))):
        raise row.error(f"kind should be one of {', '.join(CANDIDATES)}, not {row['kind'][:40]!r}.")

    numbered = row["detail"].lower() not in _BLANK
    if re.fullmatch(r"\d( +\d)+", row["grade"]) and not numbered:
        grades = list(enumerate(map(float, row["grade"].split()), start=1))
    elif numbered or kind == "particles":
        detail = row.number("detail") if numbered else 1
        if detail < 1 or detail % 1:
            raise row.error(f"detail counts from 1, so it cannot be {detail:g}.")
        grades = [(int(detail), row.number("grade"))]
    else:
        raise row.error(
            f"say which {kind} it is in a detail column, or list the group's grades, as in '3 3 2'."
        )
    for number, grade in grades:
        if grade not in GRADES:
            raise row.error(f"grade should be 0, 1, 2 or 3, not {grade:g}.")
        reader, reading = folded(row["reader"]), folded(row["reading"]).removesuffix(".0")
        yield Reading(
            row["film"].removeprefix("'"),
            kind,
            row["group"].upper(),
            number,
            int(grade),
            reader,
            reading,
            row.line,
        )
