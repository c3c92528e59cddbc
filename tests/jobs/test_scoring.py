"""Stored phantoms, and scoring and enrolment as jobs."""

import pytest

import mammetry
from mammetry import InvalidRequest
from mammetry import simulation as sim
from mammetry.grading import load_calibration
from mammetry_workers import jobs, phantoms
from mammetry_workers.analyses.warming import warm_up
from mammetry_workers.runners import drain
from tests.jobs.helpers import send


def enrolled(seed):
    reference = sim.expose(sim.tormam(seed), seed=1)
    return mammetry.enrol(reference.film, reference.regions_csv(), name=f"layout-{seed}")


@pytest.fixture(scope="module")
def ours():
    return enrolled(0)


@pytest.fixture(scope="module")
def theirs():
    return enrolled(1)


@pytest.fixture(scope="module")
def film():
    return sim.expose(sim.tormam(0), seed=2, angle=3).dicom()


def scored(service, film, **request):
    job = send(service, film, jobs.ScoreRequest(**request))
    drain(service)
    return jobs.get(service, job.id)


def test_a_film_is_recognised_and_scored_as_the_library_scores_it(any_service, ours, theirs, film):
    for phantom in (theirs.renamed("a"), ours):
        phantoms.add(any_service, phantom.name, phantom)
    job, expected = scored(any_service, film), mammetry.score(film, ours).to_dict()
    assert jobs.result(any_service, job.id) == {"film": job.film, **expected}
    assert (job.phantom, job.phantom_version, job.verdict) == ("layout-0", 1, "no_baseline")
    assert job.summary["quality_index"] == expected["quality_index"]
    assert scored(any_service, film, phantom="a").error.code == "phantom_not_found"


def test_a_resend_is_a_new_job_only_if_a_new_phantom_could_change_the_answer(service, ours, theirs, film):
    unknown = scored(service, film)
    phantoms.add(service, "ours", ours)
    known = scored(service, film)
    phantoms.add(service, "theirs", theirs)
    assert (unknown.state, known.state, scored(service, film).id) == ("rejected", "succeeded", known.id)
    phantoms.add(service, "ours", ours.with_calibration(load_calibration()))
    assert scored(service, film).phantom_version == 2


def test_a_job_keeps_the_version_that_it_was_submitted_with(any_service, ours, theirs, film):
    assert [phantoms.add(any_service, "qc", each).version for each in (ours, ours.to_bytes())] == [1, 1]
    queued = send(any_service, film, jobs.ScoreRequest(phantom="qc"))
    phantoms.add(any_service, "qc", theirs.with_calibration(load_calibration()), added_by="kim")
    drain(any_service)
    assert jobs.get(any_service, queued.id).phantom_version == 1
    assert [scored(any_service, film, phantom=name).state for name in ("qc", "qc@1")] == [
        "rejected",
        "succeeded",
    ]
    [newest] = phantoms.latest(any_service)
    assert (newest.version, newest.added_by, newest.calibration) == (2, "kim", load_calibration().identity)
    assert [each.id for each in phantoms.versions(any_service, "qc")] == [theirs.id, ours.id]


def test_a_definition_is_stored_and_goes_by_the_stored_name(service):
    phantoms.add(service, "our acr", b'extends = "acr-dm"\nname = "strict"\n')
    job = scored(service, sim.expose(sim.acr_dm()).dicom(), phantom="our acr")
    assert (job.phantom, jobs.result(service, job.id)["phantom"]) == ("our acr", "our acr")


@pytest.mark.parametrize("name", ["", "Flat", "a@1", "a/b", " a", "a" * 65])
def test_a_bad_name_is_refused(service, ours, name):
    with pytest.raises(InvalidRequest):
        phantoms.add(service, name, ours)


def test_enrolment_is_a_job_that_stores_the_librarys_phantom(any_service, ours):
    reference = sim.expose(sim.tormam(0), seed=1)
    request = jobs.EnrolRequest(name="qc", kind="tormam", regions=reference.regions_csv().decode())
    job = send(any_service, reference.dicom(), request)
    proposal = send(any_service, reference.dicom(), jobs.ProposeRequest(kind="tormam"))
    drain(any_service)
    assert jobs.get(any_service, job.id).phantom_version == 1
    assert phantoms.load(any_service, "qc").id == ours.id
    assert jobs.result(any_service, proposal.id)["clicks"]


@pytest.mark.parametrize("queue", jobs.QUEUES)
def test_the_film_that_warms_a_slot_is_not_rejected(queue):
    assert warm_up(queue) is None
