import pytest

from mammetry import InvalidRequest, enrol, score
from mammetry import simulation as sim

LAYOUT = sim.acr_small(seed=1, scatter=2)
TURNED = {"seed": 5, "angle": 130, "mirrored": True}


@pytest.fixture(scope="module")
def reference():
    return sim.expose(LAYOUT, angle=25)


def enrolled(reference, without=(), **options):
    rows = [row for row in reference.regions_csv(error=1.5).splitlines() if not row.startswith(without)]
    return enrol(reference.film, b"\n".join(rows), kind="acr-small", **options)


@pytest.fixture(scope="module")
def phantom(reference):
    return enrolled(reference)


@pytest.fixture(scope="module")
def usual(phantom):
    return score(sim.expose(LAYOUT, **TURNED).film, known=[phantom])


def test_it_is_recognised_in_another_pose_and_passes(usual):
    assert (usual.phantom_kind, usual.passed, usual.marks) == ("acr-small", True, [])
    assert len(usual.groups) == 16


@pytest.mark.parametrize(
    ("kind", "artefacts"),
    [
        ("fibre", [sim.Detail("stray", "", "rod", 0, 0, 1.1, 0.03, 10, 80)]),
        ("mass", [sim.Detail("stray", "", "lens", 0, -19, 7, 0.03)]),
        ("specks", [sim.Detail("stray", "", "sphere", x, -19, 0.35, 0.3) for x in (-19, -17, 0, 2, 19)]),
    ],
)
def test_an_artefact_as_plain_as_the_last_object_is_deducted(phantom, usual, kind, artefacts):
    result = score(sim.expose(LAYOUT.plus(*artefacts), **TURNED).film, phantom)
    deducted = result.measurements[f"deducted_{kind}"].value
    assert deducted in (0.5, 1)
    assert result.totals == usual.totals | {kind: usual.totals[kind] - deducted}


@pytest.mark.parametrize(
    "artefact",
    [
        sim.Detail("stray", "", "rod", 0, 0, 1.1, -0.03, 10, 80),
        sim.Detail("acrylic", "", "disk", 0, -19, 10, 0.24),
    ],
    ids=["dark streak", "contrast disk"],
)
def test_what_resembles_no_object_is_marked_but_not_deducted(phantom, usual, artefact):
    result = score(sim.expose(LAYOUT.plus(artefact), **TURNED).film, phantom)
    assert result.marks
    assert result.totals == usual.totals


def test_a_site_sets_its_own_pass_marks(reference, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('extends = "acr-small"\n[limits]\nmass = { least = 5 }')
    strict = enrolled(reference, rules=rules)
    result = score(sim.expose(LAYOUT, **TURNED).film, strict)
    assert result.failures == ["The mass score is 4, below the limit of 5."]


def test_the_faintest_objects_need_no_click(reference):
    result = score(sim.expose(LAYOUT, **TURNED).film, enrolled(reference, without=(b"fibre,F", b"specks,E")))
    assert result.passed
    assert "The fibre count ends at E: the next was not enrolled." in result.notes


def test_an_object_that_a_pass_needs_must_be_clicked(reference):
    with pytest.raises(InvalidRequest, match="fibre B is needed"):
        enrolled(reference, without=(b"fibre,B",))
