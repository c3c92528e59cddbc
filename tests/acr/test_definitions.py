from pathlib import Path

import pytest

from mammetry import InvalidRequest, score
from mammetry import simulation as sim
from mammetry.phantoms.drawn import load_drawn
from mammetry.simulation.layout import BLOCK, rectangle

SAMPLE = Path(__file__).parents[1] / "formats" / "definition-1.toml"
DM = 'extends = "acr-dm"\n'


def test_a_new_phantom_needs_only_a_file():
    fibres = [
        sim.Detail("fibre", "", "rod", -14, y, size, 0.03 * size, 12, angle)
        for y, size, angle in ((-30, 1.2, 90), (0, 0.9, 30), (30, 0.7, 115))
    ]
    masses = [
        sim.Detail("mass", "", "disk", 14, y, size, contrast)
        for y, size, contrast in ((-30, 10, 0.04), (0, 7, 0.03))
    ]
    slabs = (sim.Slab(rectangle(400, 400), BLOCK), sim.Slab(rectangle(60, 100), 0.1))
    film = sim.expose(sim.Layout((90, 120), slabs, details=(*fibres, *masses)), angle=200, mirrored=True).film
    result = score(film, known=[SAMPLE])
    assert (result.phantom, result.totals, result.passed) == ("three-by-two", {"fibre": 3, "mass": 2}, True)


def test_a_site_changes_only_what_differs(tmp_path):
    text = DM + 'name = "Room 2"\n[limits]\nfibre = { least = 6 }\nsnr = {}\n[mass]\nleast_visibility = 35\n'
    (tmp_path / "definition.toml").write_text(text.replace("\n", "\r\n"), encoding="utf-8-sig")
    result = score(sim.expose(sim.acr_dm()).film, tmp_path)
    assert (result.phantom, result.totals["mass"]) == ("Room 2", 1)
    assert [failure.split(" is ")[0] for failure in result.failures] == ["The fibre score", "The mass score"]
    assert result.phantom_id != load_drawn("acr-dm").id


def test_renaming_keeps_the_identity():
    assert load_drawn(f'{DM}name = "ours"'.encode()).id == load_drawn("acr-dm").id


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "format: Field required"),
        ("fibre = ", "not TOML"),
        ('extends = "../flat"', "extends must be one of"),
        ('extends = "acr-small"', "no \\[insert\\]"),
        (DM + "format = 2", "format"),
        (DM + "tolerence = 3", "tolerence: no such setting"),
        (DM + "tolerance = nan", "tolerance"),
        (DM + "[limits]\nfiber = { least = 2 }", "limits are for fibre, .* not 'fiber'"),
        (DM + "[limits]\nfibre = 2", "limits.fibre: write it as { least = 2 } or { most = 2 }"),
        (DM + "[fibre]\nhalf = 9", "half must not be more than full"),
        (DM + "[fibre]\nobjects = [{ size = 1 }]", "needs its x and y"),
        (DM + "[fibre]\nobjects = [{ size = 1, x = 50, y = 0 }]", "outside the insert"),
        (DM + "[mass]\nobjects = [{ size = 1 }, { size = 2 }]", "largest first"),
        (DM + "[mass]\nobjects = [{ size = 1 }, { size = -1 }]", "mass.objects.2.size"),
        (DM + "[specks]\ncount = 5", "5 places"),
        pytest.param("#" * 300_000, "over 256 kB", id="huge"),
    ],
)
def test_a_faulty_definition_is_refused_with_the_cause(text, cause):
    with pytest.raises(InvalidRequest, match=cause) as refusal:
        load_drawn(text.encode())
    assert refusal.value.code == "invalid_phantom"
