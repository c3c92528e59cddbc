import math
from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mammetry import simulation as sim
from mammetry.tables import read_table


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_tormam_has_its_details_on_the_plain_half_in_separate_groups(seed):
    layout = sim.tormam(seed)
    counts = Counter(detail.kind for detail in layout.details)
    assert (len(layout.groups), counts["filament"], counts["disk"]) == (18, 24, 18)
    assert min(math.dist((a.x, a.y), (b.x, b.y)) for a, b in combinations(layout.groups, 2)) > 17
    for detail in layout.details:
        reach = (detail.length + detail.size) / 2
        assert detail.y < -reach
        assert detail.x + 60 > reach
        assert math.hypot(detail.x + 60, detail.y) < 120


def test_layouts_differ_and_copies_share_only_their_places():
    one, copy, other = sim.tormam(1), sim.tormam(1, copy=1), sim.tormam(2)
    assert one == sim.tormam(1)
    assert one.groups == copy.groups != other.groups
    assert one.tissue.seed != copy.tissue.seed
    assert not {d for d in one.details if d.kind == "particles"} & set(copy.details)


def test_details_can_be_left_out_moved_and_shortened():
    layout = sim.acr_dm()
    assert len(layout.details) == 6 + 36 + 6
    assert layout.without().details == ()
    assert len(layout.without(group="A").details) == 5 + 30 + 5
    assert len(layout.without("specks", "B", keep=2).details) == 44
    fibre = layout.changed("fibre", "A", dx=2, length=6, contrast=0.5).details[0]
    assert (fibre.x, fibre.y, fibre.length, fibre.contrast) == (-18, 50, 6, layout.details[0].contrast / 2)


def test_acr_objects_stray_no_further_than_asked():
    for make, count in ((sim.acr_dm, 18), (sim.acr_small, 16)):
        pairs = zip(make().groups, make(seed=3, scatter=2).groups, strict=True)
        moves = [math.dist((a.x, a.y), (b.x, b.y)) for a, b in pairs]
        assert len(moves) == count
        assert 1 < max(moves) <= 2


def test_clicks_fall_near_their_groups():
    shot = sim.expose(sim.acr_small(), pixel_size=0.4, angle=70)
    rows = read_table(shot.regions_csv(error=2), ["kind", "group", "x", "y"])
    assert len(rows) == 16
    for row in rows:
        group = shot.group(row["kind"], row["group"])
        assert math.dist((row.number("x"), row.number("y")), (group.x, group.y)) <= 2 * 1.05 / 0.4 + 0.71


def test_calcifications_stand_out_of_the_breast():
    shot = sim.expose(sim.breast(2), output="processed", pixel_size=0.2)
    for truth in shot.group("calcification", "A").details:
        x, y = round(truth.x), round(truth.y)
        around = shot.film.pixels[y - 4 : y + 5, x - 4 : x + 5]
        assert around[3:6, 3:6].max() == pytest.approx(around.max())
