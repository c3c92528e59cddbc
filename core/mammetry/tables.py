"""Reading CSV files as people and spreadsheets save them, and writing ones that are safe to open."""

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mammetry.errors import InvalidRequest

TableSource = str | os.PathLike[str] | bytes


@dataclass(frozen=True)
class Row:
    """One line of a table. Its cells are keyed by lower-case column name."""

    line: int
    cells: dict[str, str]
    separator: str = ","

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """A cell as a number, written with a decimal point or a decimal comma."""
        text = self[column]
        # Where the decimal mark is a comma, a point groups thousands and the separator is not a comma.
        grouped = r"[1-9]\d{0,2}," if self.separator == "," else r"[1-9]\d{0,2},|[1-9]\d?\."
        if re.fullmatch(rf"[-+]?({grouped})\d{{3}}", text):
            raise self.error(
                f"{column} is {text!r}, which could be a thousand or a decimal. "
                f"Write {re.sub('[.,]', '', text)} or {text}0."
            )
        try:
            value = float(text.replace(",", "") if re.search(r",\d{3}\.", text) else text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} should be a number, not {text[:40]!r}.")
        return value

    def error(self, message: str) -> InvalidRequest:
        return InvalidRequest("invalid_table", f"Line {self.line} of the CSV: {message}")


def read_table(source: TableSource, required: Sequence[str]) -> list[Row]:
    """The rows under the first line that names all the ``required`` columns.

    Commas, semicolons, tabs and bars all separate. Titles above the header, comments, empty rows, repeated
    headers, letter case and spaces around cells make no difference.
    """
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        text = data.decode("utf-8-sig")
        for delimiter in ",;\t|":
            if (rows := _rows(text, delimiter, required)) is not None:
                return rows
    except OSError as error:
        raise InvalidRequest("invalid_table", f"The CSV cannot be opened: {error.strerror}.") from None
    except (UnicodeDecodeError, csv.Error):
        raise InvalidRequest("invalid_table", "The CSV is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    raise InvalidRequest("invalid_table", f"The CSV needs a header with the columns {', '.join(required)}.")


def _rows(text: str, delimiter: str, required: Sequence[str]) -> list[Row] | None:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    header: list[str] | None = None
    rows = []
    for record in reader:
        cells = [cell.strip() for cell in record]
        names = [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]
        if set(required) <= set(names):
            header = names
            if twice := [name for name in required if names.count(name) > 1]:
                raise Row(reader.line_num, {}).error(f"the column {twice[0]} appears twice.")
        elif header is not None and any(cells) and not cells[0].startswith("#"):
            row = Row(reader.line_num, dict(zip(header, cells, strict=False)), delimiter)
            if any(cells[len(header) :]):
                raise row.error("it has more cells than the header. Quote any cell that holds a separator.")
            rows.append(row)
    return None if header is None else rows


def write_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A UTF-8 CSV. Text that a spreadsheet would run as a formula is prefixed with an apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in (header, *rows))
    return text.getvalue().encode()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
