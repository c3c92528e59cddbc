import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mammetry import InvalidRequest, match, signatures
from mammetry.reports.explanation import FILES, explanation_files
from mammetry.transport import Explanation, distance, explain
from mammetry_api.cli import main
from tests.transport.oracle import ground
from tests.transport.strategies import pairs, possible_fraction


@settings(max_examples=60)
@given(
    pairs(largest=(4, 6)), st.sampled_from(["bpm", "partial", "normalised", "unnormalised"]), st.floats(0, 1)
)
def test_the_moves_are_possible_and_add_up_to_the_distance(pair, method, share):
    fraction = possible_fraction(*pair, method, share)
    why = explain(*pair, method, fraction=fraction)
    assert why.distance == pytest.approx(distance(*pair, method, fraction=fraction), abs=1e-9)
    a, b = np.array(why.example), np.array(why.other)
    np.testing.assert_array_equal(np.roll(b, why.rotation, axis=1), pair[1])
    if not (a.any() and b.any()):
        assert not why.moves
        return
    if method == "normalised":
        a, b = a / a.sum(), b / b.sum()
    flow = np.zeros(a.shape * 2)
    for move in why.moves:
        flow[move.source + move.target] += move.mass
    assert (flow.sum(axis=(2, 3)) <= a + 1e-9 * a.sum()).all()
    assert (flow.sum(axis=(0, 1)) <= b + 1e-9 * b.sum()).all()
    assert flow.sum() / a.sum() == pytest.approx(why.fraction, abs=1e-9)
    cost = np.vdot(flow, ground(a.shape, np.arange(a.size), np.arange(a.size)))
    assert sum(move.mass * move.cost for move in why.moves) == pytest.approx(cost)
    units = a.sum() + b.sum() - flow.sum()
    unmatched = units - flow.sum() if method in ("bpm", "partial") else 0
    assert (cost + unmatched) / units == pytest.approx(why.distance, abs=1e-9)


@settings(max_examples=25)
@given(pairs(largest=(4, 6)))
def test_the_curve_bottoms_out_at_the_distance(pair):
    why = explain(*pair)
    assert min(cost for _, cost in why.curve) == pytest.approx(why.distance, abs=1e-9)


def ridge(degrees):
    y, x = np.indices((64, 64)) - 32
    across = x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees))
    return (100 * np.exp(-(across**2) / 8)).astype(np.uint8)


def test_the_rotation_is_anticlockwise():
    assert explain(signatures(ridge(0))[32, 32], signatures(ridge(45))[32, 32]).rotation == 3


def test_refusals():
    with pytest.raises(InvalidRequest, match="no plan"):
        explain([[1]], [[1]], "euclidean")
    with pytest.raises(InvalidRequest, match="Lower the fraction"):
        explain([[3]], [[1]], "partial", fraction=0.5)


def test_empty_signatures_can_be_drawn():
    files = explanation_files(explain([[0]], [[0]], "normalised"))
    assert Image.open(io.BytesIO(files["explanation.png"])).width > 800


@pytest.fixture
def films(tmp_path):
    noise = np.random.default_rng(0).integers(0, 6, (2, 64, 64), dtype=np.uint8)
    for degrees, grain in zip((0, 45), noise, strict=True):
        Image.fromarray(ridge(degrees) + grain).save(tmp_path / f"{degrees}.png")
    return str(tmp_path / "0.png"), str(tmp_path / "45.png")


def run(*arguments):
    return CliRunner().invoke(main, ["explain", *map(str, arguments), "--pixel-size", "0.2"])


def test_the_command_explains_the_distance_that_a_search_finds(films, tmp_path):
    out = tmp_path / "why"
    result = run(
        films[0], "--at", "20,35", "--at", "20,32", "--in", films[1], "--to", "40,24", "--json", "--out", out
    )
    assert result.exit_code == 0, result.output
    printed = json.loads(result.stdout)
    search = match(films[0], [(20, 35), (20, 32)], target=films[1], pixel_size=0.2, whole_film=True)
    assert printed["distance"] == pytest.approx(search.distances[24, 40], abs=1e-6)
    assert printed["at"] == [20, 32]
    saved = Explanation.model_validate_json((out / "explanation.json").read_bytes())
    with (out / "moves.csv").open() as table:
        assert [float(row["mass"]) for row in csv.DictReader(table)] == [move.mass for move in saved.moves]
    with Image.open(out / "explanation.png") as picture:
        assert picture.width > 1200


def test_the_command_prints_a_table(films):
    assert "Cost of a unit" in run(films[0], "--at", "20,32", "--to", "40,32").stdout


@pytest.mark.parametrize(("to", "cause"), [("40", "--to takes"), ("400,3", "outside")])
def test_the_command_refuses_a_bad_pixel(films, to, cause):
    result = run(films[0], "--at", "20,32", "--to", to)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_stored_explanation_opens():
    stored = Explanation.model_validate_json(
        (Path(__file__).parents[1] / "formats/explanation-1.json").read_bytes()
    )
    assert stored.distance == pytest.approx(distance(stored.example, stored.other))
    assert explanation_files(stored).keys() == set(FILES)
