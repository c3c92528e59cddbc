"""``mammetry enrol`` and ``mammetry score``, and the files that they write."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageColor

from mammetry import score
from mammetry import simulation as sim
from mammetry.reports.drawing import KIND_COLOURS
from mammetry.reports.score import score_files
from mammetry.tables import read_table
from mammetry_api.cli import main
from mammetry_api.cli._films import find_films, out_folders


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(ours, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    ours.phantom.save(folder / "phantom")
    (folder / "today.dcm").write_bytes(ours.expose().dicom())
    return folder


def test_the_proposed_regions_can_be_edited_and_enrolled_again(folder, tmp_path):
    out = tmp_path / "mine"
    first = run("enrol", folder / "today.dcm", "--out", out)
    assert first.exit_code == 0
    assert "particles F" in first.stdout
    assert Image.open(io.BytesIO((out / "enrolment.png").read_bytes())).width > 1000
    edited = (out / "regions.csv").read_text().replace("disk,F", "# disk,F")
    (out / "regions.csv").write_text(edited)
    assert (
        "disk F" in run("enrol", folder / "today.dcm", "--regions", out / "regions.csv", "--out", out).stdout
    )
    assert (out / "regions.csv").read_text() == edited
    assert run("score", folder / "today.dcm", "--phantom", out).stdout.startswith(
        f"{folder / 'today.dcm'}: mine,"
    )


def test_the_command_gives_the_librarys_result(folder, tmp_path):
    film = folder / "today.dcm"
    result = run("score", film, "--phantom", folder / "phantom", "--json", "--out", tmp_path, "--pdf")
    expected = score(film, folder / "phantom").to_dict()
    assert json.loads(result.stdout) == {"film": str(film), **expected}
    assert json.loads((tmp_path / "result.json").read_text()) == expected
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    rows = read_table(tmp_path / "details.csv", ["kind", "grade"])
    assert len(rows) == 48
    assert sum(row.number("grade") for row in rows) == sum(expected["totals"].values())

    assert run("score", film, "--phantom", "acr-dm", "--out", tmp_path).exit_code == 3
    assert [file.name for file in tmp_path.iterdir()] == ["result.json"]


def test_a_batch_keeps_its_order_and_goes_on_past_bad_films(folder, tmp_path):
    good = (folder / "today.dcm").read_bytes()
    contents = [good, b"", good[:5000], b"a note", good, b"", b"", b""]
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.dcm").write_bytes(content)
    command = [
        sys.executable,
        "-m",
        "mammetry_api",
        "score",
        tmp_path,
        "--phantom",
        folder / "phantom",
        "--json",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (3, "")
    assert [line["film"] for line in lines] == [str(tmp_path / f"{number}.dcm") for number in range(8)]
    assert [line["status"] == "scored" for line in lines] == [content is good for content in contents]
    assert lines[3]["error"]["code"] == "not_an_image"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--phantom", "nowhere"], "no enrolled phantom"),
        (["--pixel-size", "70"], "millimetres"),
        (["--calibration", "nowhere"], "calibration"),
        (["--pdf"], "--out"),
    ],
)
def test_wrong_usage_is_status_2(folder, arguments, cause):
    result = run("score", folder / "today.dcm", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_folders_are_walked_and_no_two_films_share_an_output(tmp_path, capsys):
    for name in "b/x.dcm", "a/X.dcm", ".x.dcm", "out/overlay.png", "regions.csv", "DICOMDIR":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for name in "DICOMDIR", "c":
        (tmp_path / name).write_bytes(bytes(128) + b"DICM")
    names = find_films([str(tmp_path)], skip=tmp_path / "out")
    assert names == [str(tmp_path / name) for name in ("a/X.dcm", "b/x.dcm", "c")]
    assert "not films (2)" in capsys.readouterr().err
    assert [path.name for path in out_folders(tmp_path, names)] == ["1-X", "2-x", "3-c"]


@pytest.mark.parametrize("case", ["tormam", "cut off", "acr-dm", "flat"])
def test_the_overlay_marks_each_kind_of_detail(ours, case):
    layout = {"acr-dm": sim.acr_dm(), "flat": sim.flat_block()}.get(case, ours.layout)
    film = sim.expose(layout, dust=5, **({"field": (90, 170)} if case == "cut off" else {})).film
    result = score(film, known=[ours.phantom])
    picture = np.array(Image.open(io.BytesIO(score_files(film, result)["overlay.png"])))
    drawn = [bool((picture == ImageColor.getrgb(colour)).all(axis=2).any()) for colour in KIND_COLOURS]
    assert drawn == [case != "flat"] * 3
