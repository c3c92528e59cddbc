"""A search in parts gives what the library gives in one pass."""

import io

import numpy as np
import pytest
from PIL import Image

import mammetry
from mammetry.reports.match import match_files
from mammetry_workers import jobs
from mammetry_workers.analyses import work
from mammetry_workers.jobs import protocol, running, sweep, tables
from mammetry_workers.runners import drain
from tests.jobs.helpers import backdate, empty_trash, rows, search, send, stored
from tests.support.stack import SEARCH, small_film

LARGE = small_film(side=640)


def claim(service):
    return protocol.claim(service, "matching")


@pytest.fixture
def split(any_service):
    """A job whose parts are queued."""
    any_service.settings = any_service.settings.model_copy(update={"part_megapixels": 0.1})
    job = send(any_service, LARGE)
    running.run(any_service, claim(any_service))
    assert jobs.statistics(any_service).queues["matching"].queued > 1
    return job


@pytest.fixture(scope="module")
def one_pass():
    return mammetry.match(LARGE, **SEARCH)


def test_parts_in_any_order_with_a_crash_give_the_same_files(any_service, split, one_pass):
    doomed = claim(any_service)
    backdate(any_service, tables.tasks, "due_at")
    sweep.reclaim(any_service)
    progress = []
    for part in reversed(list(iter(lambda: claim(any_service), None))):
        assert claim(any_service) is None
        running.run(any_service, part)
        progress.append((job := jobs.get(any_service, split.id)).progress)
        assert job.state == "running"
    running.run(any_service, doomed)
    assert drain(any_service) == 1
    assert progress == sorted(set(progress))
    assert jobs.result(any_service, split.id) == {"film": split.film, **one_pass.to_dict()}
    for name, content in match_files(one_pass).items():
        with jobs.open_file(any_service, split.id, name) as file:
            assert name == "result.json" or file.read() == content
    empty_trash(any_service)
    assert any_service.store.keys("scratch") == []


def test_cancelling_stops_a_part_at_its_next_report_and_drops_the_rest(any_service, split, monkeypatch):
    def cancelled_meanwhile(service, held, fraction, report=protocol.set_progress):
        jobs.cancel(service, split.id)
        return report(service, held, fraction)

    running.run(any_service, claim(any_service))
    monkeypatch.setattr(work, "_PROGRESS_SECONDS", 0)
    monkeypatch.setattr(protocol, "set_progress", cancelled_meanwhile)
    assert drain(any_service) == 1
    assert (jobs.get(any_service, split.id).state, rows(any_service, tables.tasks)) == ("cancelled", [])
    empty_trash(any_service)
    assert len(stored(any_service)) == 1


def test_a_part_that_keeps_crashing_fails_the_whole_job(any_service, split):
    for _ in range(3):
        protocol.crash(any_service, claim(any_service), "it was killed")
    assert jobs.get(any_service, split.id).error.code == "crashed"
    assert claim(any_service) is None


def test_a_search_of_many_films_goes_on_past_a_bad_one(any_service):
    targets = [small_film(1), b"junk", small_film(2, side=60)]
    job = send(any_service, others=[jobs.Upload(target) for target in targets])
    assert drain(any_service) == 5
    results = jobs.result(any_service, job.id)["results"]
    assert [each["film"] for each in results] == list(job.others)
    assert results[1]["error"]["code"] == "not_an_image"
    for place in (0, 2):
        expected = mammetry.match(small_film(), target=targets[place], **SEARCH).to_dict()
        assert results[place] == {"film": job.others[place], **expected}
    assert {"1-overlay.png", "3-matches.csv"} <= set(jobs.get(any_service, job.id).files)


@pytest.mark.parametrize("others", [0, 1, 2])
def test_an_example_outside_the_film_rejects_the_job(service, others):
    uploads = [jobs.Upload(small_film(seed + 1)) for seed in range(others)]
    job = send(service, request=search(at="500,5"), others=uploads)
    assert drain(service) == 1
    assert jobs.get(service, job.id).state == "rejected"


def test_a_mask_limits_the_search(service):
    mask = np.zeros((48, 48), np.uint8)
    mask[30:, 30:] = 255
    Image.fromarray(mask).save(png := io.BytesIO(), "png")
    job = send(service, mask=jobs.Upload(png.getvalue()))
    drain(service)
    expected = mammetry.match(small_film(), mask=mask, **SEARCH).to_dict()
    assert jobs.result(service, job.id) == {"film": job.film, **expected}
    assert expected["searched_pixels"] == 18 * 18
