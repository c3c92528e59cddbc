import io
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

from mammetry import match
from mammetry.reports import match as report
from mammetry.search import MatchResult, SearchPlan
from mammetry.tables import read_table
from mammetry_api.cli import main
from tests.search.scenes import SPOTS, mammogram, patch, places

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(patch()).save("a.pgm")
    return lambda words: CliRunner().invoke(main, ["match", *words.split()], catch_exceptions=False)


def test_json_equals_the_library_and_nothing_is_written(run):
    done = run("a.pgm --at 40,50 --at 150,45 --pixel-size 0.2 --json")
    assert done.exit_code == 0
    assert json.loads(done.stdout) == {"film": "a.pgm", **match(patch(), SPOTS[:2], pixel_size=0.2).to_dict()}
    assert [path.name for path in Path().iterdir()] == ["a.pgm"]


def test_files_hold_the_result(run):
    done = run("a.pgm --at 40,50 --pixel-size 0.2 --region 0,0,190,150 --out found")
    found = match(patch(), SPOTS[0], pixel_size=0.2, region=(0, 0, 190, 150))
    assert "0.000" in done.stdout
    assert sorted(path.name for path in Path("found").iterdir()) == sorted(report.FILES)
    assert MatchResult.model_validate_json(Path("found/result.json").read_bytes()) == found.result
    assert np.array_equal(tifffile.imread("found/distances.tif"), found.distances, equal_nan=True)
    rows = read_table("found/matches.csv", ["rank", "x", "y", "distance"])
    assert [row.number("distance") for row in rows] == [each.distance for each in found.matches]
    rows = read_table("found/clusters.csv", ["rank", "x", "y", "radius", "score"])
    assert [row.number("score") for row in rows] == [each.score for each in found.clusters]
    with Image.open("found/similarity.png") as picture:
        brightness = np.array(picture.convert("L"))
    assert brightness.shape == (200, 190)
    assert brightness[45, 150] > 200 > brightness[100, 170]
    assert brightness[150:].max() <= 1


def test_a_batch_goes_on_past_a_bad_film(run):
    Path("sub").mkdir()
    Image.fromarray(patch(1).repeat(2, 0).repeat(2, 1)).save("sub/a.png")
    Path("bad.png").write_text("no image")
    done = run(
        "a.pgm --at 40,50 --pixel-size 0.2 --in-pixel-size 0.1 --in bad.png --in sub/a.png --json --out found"
    )
    bad, good = map(json.loads, done.stdout.splitlines())
    assert done.exit_code == 3
    assert (bad["film"], bad["status"], bad["error"]["code"]) == ("bad.png", "rejected", "not_an_image")
    assert min(np.hypot(*(np.multiply(SPOTS, 2) - (good["matches"][0]["x"], good["matches"][0]["y"])).T)) < 4
    assert [path.name for path in Path("found").iterdir()] == ["a"]


@pytest.mark.parametrize(("others", "films"), [("", ["a.pgm"]), ("--in b --in c", ["b", "c"])])
def test_an_unknown_pixel_size_rejects_each_film(run, others, films):
    done = run(f"a.pgm --at 40,50 --json {others}")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.exit_code == 3
    assert [(line["film"], line["error"]["code"]) for line in lines] == [
        (f, "pixel_size_unknown") for f in films
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--at 40", "X,Y"),
        ("--at 400,50", "outside the film"),
        ("--at 40,50 --solver pulp", "--region"),
        ("--at 40,50 --method partial", "fraction"),
        ("--at 40,50 --mask missing.png", "mask"),
        ("--at 40,50 --in-pixel-size 0.1", "--in"),
        ("--at 40,50 --out a.pgm/found", "--out"),
    ],
)
def test_wrong_usage(run, words, cause):
    done = run(f"a.pgm --pixel-size 0.2 --json {words}")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_an_input_is_never_overwritten(run):
    before = Path("a.pgm").rename("film.png").read_bytes()
    assert run("film.png --at 40,50 --pixel-size 0.2 --out .").exit_code == 2
    assert Path("film.png").read_bytes() == before


def test_a_large_films_pictures_are_reduced_and_leave_out_its_label(monkeypatch):
    monkeypatch.setattr(report, "LONGEST_SIDE", 300)
    shot = mammogram()
    x, y = places(shot, "calcification")[0]
    files = report.match_files(match(shot.film, (x, y)))
    film, similarity = (
        np.array(Image.open(io.BytesIO(files[name]))) for name in ("film.png", "similarity.png")
    )
    assert film.shape == similarity.shape == tuple(-(-side // 3) for side in shot.film.pixels.shape)
    assert similarity[y // 3, x // 3] == 255
    assert np.ptp(shot.film.pixels[:60, -150:]) > 1000
    assert not film[:20, -50:].any()


def test_stored_formats_still_open():
    result = MatchResult.model_validate_json((FORMATS / "match-result-1.json").read_bytes())
    plan = SearchPlan.model_validate_json((FORMATS / "search-plan-1.json").read_bytes())
    assert (result.matches[0].x, result.matches[0].y) == plan.options.at[0] == SPOTS[0]
