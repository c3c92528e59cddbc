import csv
import io

import pytest

from mammetry import InvalidRequest
from mammetry.tables import read_table, write_table


@pytest.mark.parametrize(
    "text",
    [
        "name,x\nA,1.5\nB,1200\n",
        "\ufeffname,x\r\nA,1.5\r\nB,1200",
        "name,x\rA,1.5\rB,1200\r",
        "sep=;\nName;X\nA;1,5\nB;1200\n",
        "NAME\tX\nA\t1.5\nB\t1.2e3\n",
        'Clicks, room 1,\n\n,,\n x , Name ,note\n1.5, A ,"a, b"\n,,\n# rough\n"1,200.0",B\n',
        "name,x,\nA,1.5,\nname,x,\nB,1200,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    rows = read_table(text.encode(), ["name", "x"])
    assert [(row["name"], row.number("x")) for row in rows] == [("A", 1.5), ("B", 1200)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"name;x\nA;1,200\n", "Line 2.*thousand or a decimal"),
        (b"name;x\nA;1.108\n", "Line 2.*Write 1108 or 1.1080"),
        (b"name\tx\nA\t1.108\n", "thousand or a decimal"),
        (b"name,x\n\nA,nan\n", "Line 3.*should be a number"),
        (b"name,x\nA\n", "should be a number"),
        (b"name,x\nA,1,5\n", "more cells than the header"),
        (b"name,x,x\nA,1,2\n", "appears twice"),
        (b"name,y\nA,1\n", "columns name, x"),
        ("name,x\nA,1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_wrong_or_ambiguous_table_names_the_cause(data, cause):
    with pytest.raises(InvalidRequest, match=cause):
        [row.number("x") for row in read_table(data, ["name", "x"])]


@pytest.mark.parametrize(
    ("text", "value"), [("x,y\n1.108,0", 1.108), ("x\ty\n855.125\t0", 855.125), ("x;y\n1,1080;0", 1.108)]
)
def test_three_decimals_are_read_where_they_cannot_be_thousands(text, value):
    assert read_table(text.encode(), ["x", "y"])[0].number("x") == value


def test_written_text_is_never_a_formula_and_numbers_stay_numbers():
    written = write_table(["a", "b", "c"], [["=1+1", -2.5, " @x"], ["plain, text", None, "-A1"]])
    rows = list(csv.reader(io.StringIO(written.decode())))
    assert rows[1:] == [["'=1+1", "-2.5", "' @x"], ["plain, text", "", "'-A1"]]
