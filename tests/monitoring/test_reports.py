"""PDFs and tables, from the API and the command line."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pypdf
import pytest
from click.testing import CliRunner
from PIL import Image

from mammetry import Film
from mammetry.phantoms.result import GroupScore, Score
from mammetry.registration.pose import Pose
from mammetry.reports.viewing import CLOSE_UP, FilmView
from mammetry_api.cli import main
from tests.support.monitoring import day, flat_film, pdf_text

AWKWARD = "=1+1 <b>Łódź</b> & co"


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def test_a_units_report_covers_its_period_and_keeps_text_as_text(desk, tmp_path):
    desk.commission(range(3))
    low = desk.send(flat_film(5, dose=0.7, patient="Secret^Name"))
    desk.send(flat_film(9))
    desk.call("PATCH", "/v1/units/1", {"name": AWKWARD})
    desk.call("POST", f"/v1/jobs/{low['id']}/sign-off", {"note": "Tube <para> replaced. " * 90})

    period = ["--since", f"{day(1):%Y-%m-%d}", "--until", f"{day(5):%Y-%m-%d}"]
    with desk.site.listening() as url:
        runner = CliRunner(env={"MAMMETRY_URL": url, "MAMMETRY_TOKEN": desk.site.token()})

        def report(*arguments, out):
            assert runner.invoke(main, ["report", *arguments, "--out", str(tmp_path / out)]).exit_code == 0
            return (tmp_path / out).read_bytes()

        text = pdf_text(report("unit", AWKWARD.upper(), *period, out="unit.pdf"))
        table = rows(report("unit", "1", *period, out="unit.csv"))
        film = pdf_text(report("film", low["id"], out="film.pdf"))
        unknown = runner.invoke(main, ["report", "unit", "Room 9", "--out", str(tmp_path / "none.pdf")])

    for words in (AWKWARD, "exposure fell 30.0%", "Tube <para> replaced.", "token:admin"):
        assert words in text
        assert words in film
    assert "Reason: Commissioning" in text
    assert f"{day(9):%Y-%m-%d}" not in text
    assert "Secret" not in text + film
    assert [(row["Unit"], row["Verdict"], float(row["Tube load (mAs)"])) for row in table] == [
        (f"'{AWKWARD}", "ok", 80),
        (f"'{AWKWARD}", "ok", 80),
        (f"'{AWKWARD}", "action", 56),
    ]
    assert (unknown.exit_code, "No unit has that name" in unknown.stderr) == (2, True)


def test_an_empty_period_still_has_a_report_and_a_backward_one_has_none(desk):
    desk.send(flat_film(1))
    assert "no films in this period" in pdf_text(desk.get("/v1/units/1/report.pdf?until=2001-01-01"))
    desk.call("GET", "/v1/units/1/report.pdf?since=2002-01-01&until=2001-01-01", status=422)


def test_an_event_far_from_every_film_leaves_the_chart_whole(desk):
    desk.send(flat_film(1))
    desk.call("POST", "/v1/units/1/notes", {"text": "Installed", "event_at": "1999-01-01T00:00"})
    assert "1999-01-01 00:00 Installed" in pdf_text(desk.get("/v1/units/1/report.pdf"))


def test_a_note_of_many_lines_fits_on_paper(desk):
    job = desk.send(flat_film(1))
    desk.call("POST", f"/v1/jobs/{job['id']}/notes", {"text": "W\n" * 990 + "end"})
    desk.call("POST", f"/v1/jobs/{job['id']}/notes", {"text": "W" * 2000})
    assert "W end" in pdf_text(desk.get(f"/v1/jobs/{job['id']}/report.pdf"))


def test_trend_charts_a_folder_with_no_server(tmp_path):
    films = {
        "a-low": flat_film(4, dose=0.7),
        "b": flat_film(1),
        "c": flat_film(2),
        "d-copy": flat_film(2, SOPInstanceUID="1.2.3"),
        "e-elsewhere": flat_film(3, unit="Room 2", StationName="../Room 2"),
        "f-damaged.dcm": b"not a film",
    }
    (folder := tmp_path / "films").mkdir()
    for name, film in films.items():
        (folder / name).write_bytes(film)
    arguments = ["trend", str(folder), "--phantom", "flat", "--baseline", "2"]

    ran = CliRunner().invoke(main, [*arguments, "--json", "--out", str(tmp_path / "out")])
    lines = [json.loads(line) for line in ran.stdout.splitlines()]
    assert ran.exit_code == 3
    assert [line.get("verdict", line["status"]) for line in lines] == [
        *("action", "ok", "ok", "duplicate", "no_baseline", "rejected")
    ]
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == [
        *("1-room-1-1-flat.png", "1-room-1.pdf", "2-room-2-1-flat.png", "2-room-2.pdf", "trend.csv")
    ]
    assert Image.open(io.BytesIO((tmp_path / "out/1-room-1-1-flat.png").read_bytes())).width == 1400
    assert len(pypdf.PdfReader(tmp_path / "out/1-room-1.pdf").pages[0].images) == 1
    assert "exposure fell 30.0%" in CliRunner().invoke(main, arguments).stdout


@pytest.mark.parametrize(("rotation", "mirrored"), [(0, False), (115, False), (-40, True)])
def test_a_close_up_is_upright_in_any_pose(rotation, mirrored):
    pose = Pose(x=150, y=140, rotation=rotation, pixels_per_mm=10, mirrored=mirrored)
    pixels = np.full((300, 320), 1000, np.uint16)
    x, y = pose.to_film([3, -1]).round().astype(int)
    pixels[y - 1 : y + 2, x - 1 : x + 2] = 1100
    group = GroupScore(kind="disk", name="A", x=150, y=140, radius=50, grades=[3], visibility=1)
    film = Film(pixels)
    close_up = FilmView(film).close_up(Score.model_construct(pose=pose), group)
    row, column = np.argwhere(close_up > 0.05).mean(axis=0)
    assert (np.array([column, row]) - CLOSE_UP / 2) * 11 / CLOSE_UP == pytest.approx([3, -1], abs=0.12)
    doubled = FilmView(replace(film, pixels=2 * pixels)).close_up(Score.model_construct(pose=pose), group)
    np.testing.assert_allclose(doubled, close_up, atol=1e-5)
