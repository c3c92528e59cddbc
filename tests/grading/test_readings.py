import pytest

from mammetry import InvalidRequest
from mammetry.grading import Reading, read_readings, write_readings

EXPECTED = [
    Reading("a", "particles", "A", 1, 3),
    Reading("a", "disk", "B", 1, 2),
    Reading("a", "disk", "B", 2, 0),
]
HEADER = "film,kind,group,detail,grade\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,particles,A,,3\na,disk,B,1,2\na,disk,B,2,0\n",
        HEADER
        + "a,particles,A,1,3\na,particles,A,1,3\na,disk,B,1,2\na,disk,B,2,0\na,disk,B,3,\na,disk,C,1,N/A",
        "film,kind,group,grade\na,particles,A,3\na,disk,B,2 0\n",
        "\ufeffMarch;;;;\r\n\r\nGrade;Film;Kind;Group;Detail;Remark\r\n"
        "3,0;a;Particle;a;;\r\n;;;;;\r\n 2 ;a;Discs;b;1;faint\r\n0;a;DISKS;B;2.0;\r\n",
    ],
)
def test_every_spelling_gives_the_same_grades(text):
    assert read_readings(text.encode()) == EXPECTED


def test_a_reader_is_one_person_however_the_name_was_saved():
    text = "film,kind,group,detail,grade,reader,reading\n"
    text += "a,particles,A,n/a,3,Zoe\u0308,1.0\na,particles,A,-,3,ZO\u00cb,1"
    assert read_readings(text.encode()) == [Reading("a", "particles", "A", 1, 3, "zo\u00eb", "1")]


def test_what_is_written_reads_back_and_runs_no_formula():
    readings = [Reading("-7, left", "filament", "F", 4, 1, "=cmd()", "2"), *EXPECTED]
    data = write_readings(readings)
    assert b"'=cmd()" in data
    assert read_readings(data) == readings


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("a,disk,A,1,4", "Line 2.*0, 1, 2 or 3"),
        ("a,disk,A,1,1.5", "not 1.5"),
        ("a,disk,A,1,good", "should be a number"),
        ("a,disk,A,0,1", "counts from 1"),
        ("a,disk,A,,1", "which disk"),
        ("a,mass,A,1,1", "kind should be"),
        (",disk,A,1,1", "no film"),
        ("a,disk,A,1,1\nA,disk,a,1,2", "Line 3.*line 2"),
        ("a,disk,A,1,", "no grades"),
    ],
)
def test_a_fault_is_named(lines, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_readings((HEADER + lines).encode())
