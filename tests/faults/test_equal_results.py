"""Both analyses, from the upload to the fetched result, give what the library gives."""

import pytest

import mammetry
from mammetry import simulation as sim
from mammetry_workers import phantoms
from tests.support.stack import Stack


@pytest.mark.parametrize("mode", ["embedded", "cluster"])
def test_warm_workers_give_the_librarys_results(mode, tmp_path, request):
    reference, today = (sim.expose(sim.tormam(), seed=seed, angle=seed) for seed in (1, 2))
    phantom = mammetry.enrol(reference.film, reference.regions_csv())
    breast = sim.expose(sim.breast(), pixel_size=0.2)
    speck = breast.group("calcification", "A").details[0]
    at = round(speck.x), round(speck.y)

    env = {"MAMMETRY_SCORING_SLOTS": "1", "MAMMETRY_PART_MEGAPIXELS": "0.05"}
    env |= request.getfixturevalue("cluster_env") if mode == "cluster" else {}
    with Stack(tmp_path, env, workers=2 if mode == "cluster" else 0) as stack:
        phantoms.add(stack.service, phantom.name, phantom)
        scoring = stack.send(today.dicom(), analysis="score")
        search = stack.send(breast.dicom(), analysis="match", at="{},{}".format(*at))
        scored, matched = stack.result(scoring), stack.result(search)
    assert scored == {"film": scored["film"], **mammetry.score(today.dicom(), phantom).to_dict()}
    assert matched == {"film": matched["film"], **mammetry.match(breast.dicom(), at).to_dict()}
    logs = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert '"step": "merge"' in logs
    assert '"level": "error"' not in logs
