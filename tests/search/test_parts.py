import json

import numpy as np
import pytest

from mammetry import MammetryError, match
from mammetry.matching import merge_parts, plan_search, run_part
from mammetry.reports.match import match_files
from mammetry.search import MatchOptions, SearchPlan, tiles
from tests.search.scenes import SPOTS, mammogram, patch, places


def in_parts(film, options, parts, threads, target=None):
    plan = plan_search(film, options, target, parts=parts)
    plan = SearchPlan.model_validate(json.loads(json.dumps(plan.to_dict())))
    assert len(plan.parts) == parts
    searched = film if target is None else target
    answers = [run_part(searched, plan, index, threads=threads) for index in reversed(range(parts))]
    return merge_parts(searched, plan, reversed(answers))


@pytest.mark.parametrize(("scales", "other_film"), [(None, False), ((0, 16), False), (None, True)])
def test_tiles_threads_and_parts_give_what_one_pass_does(monkeypatch, scales, other_film):
    film, target = mammogram().film, mammogram(1, 0.1, "digitised").film if other_film else None
    options = MatchOptions(at=places(mammogram(), "calcification")[:2], scales=scales)
    assert max(film.pixels.shape) <= tiles.TILE_SIDE
    one_pass = match_files(in_parts(film, options, 1, 1, target))
    assert match_files(match(film, options, target=target)) == one_pass
    monkeypatch.setattr(tiles, "TILE_SIDE", 150)
    assert match_files(in_parts(film, options, 5, 3, target)) == one_pass


@pytest.mark.parametrize("method", ["normalised", "unnormalised", "euclidean"])
def test_the_other_measures_have_no_seams_either(monkeypatch, method):
    whole = match(patch(), SPOTS[:2], method=method, region=(20, 30, 70, 60))
    monkeypatch.setattr(tiles, "TILE_SIDE", 23)
    tiled = match(patch(), whole.result.parameters)
    assert np.array_equal(tiled.distances, whole.distances, equal_nan=True)


def test_parts_share_the_breast_evenly_and_a_small_search_stays_whole():
    options = MatchOptions(at=places(mammogram(), "calcification")[0])
    sizes = [part.pixels for part in plan_search(mammogram().film, options, parts=4).parts]
    assert max(sizes) < 1.02 * min(sizes)
    assert len(plan_search(patch(), MatchOptions(at=SPOTS[0]), parts=4).parts) == 1


def test_missing_or_foreign_parts_are_never_merged():
    plan = plan_search(patch(), MatchOptions(at=SPOTS), parts=2)
    first, second = (run_part(patch(), plan, index) for index in range(2))
    for answers in ([first], [first, second[:-4]], [first, second, second]):
        with pytest.raises(MammetryError, match="not those of this plan"):
            merge_parts(patch(), plan, answers)
    with pytest.raises(MammetryError, match="not those of this plan"):
        run_part(patch()[:, :100], plan, 0)
