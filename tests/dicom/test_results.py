import io

import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pypdf import PdfReader

from mammetry import simulation
from mammetry_workers import deliveries, jobs
from mammetry_workers.dicom.destinations import CStoreDestination
from mammetry_workers.runners import drain
from tests.dicom.peers import (
    NAME,
    PATIENT_ID,
    all_jobs,
    archive,
    c_store_destination,
    node,
    phantom_film,
    run,
    small_film,
    store,
)


@pytest.fixture(scope="module")
def filed(tmp_path_factory):
    """A film that was sent and scored, and what the PACS then received."""
    film = phantom_film(AccessionNumber="A1")
    with archive() as (pacs, received):
        toml = c_store_destination(pacs, 'objects = ["report", "overlay", "pdf"]')
        with node(tmp_path_factory.mktemp("filed"), toml) as (service, port):
            store(port, film)
            drain(service)
            deliveries.send_due(service)
            yield service, port, film, received


def numbers(item):
    if item.get("ValueType") == "NUM":
        yield item.ConceptNameCodeSequence[0].CodeMeaning, item.MeasuredValueSequence[0].NumericValue
    for child in item.get("ContentSequence", []):
        yield from numbers(child)


def test_the_results_are_in_the_films_study_and_agree_with_the_job(filed):
    service, _, film, received = filed
    [job] = all_jobs(service)
    assert [(each.destination, each.state) for each in job.deliveries] == [("pacs", "delivered")]
    for each in received:
        filed_under = (each.StudyInstanceUID, each.PatientName, each.PatientID, each.AccessionNumber)
        assert filed_under == (film.StudyInstanceUID, NAME, PATIENT_ID, "A1")

    report, overlay, pdf = received
    result, found = jobs.result(service, job.id), list(numbers(report))
    assert dict(found)["Quality index"] == pytest.approx(result["quality_index"])
    assert dict(found)["Fibre total"] == result["totals"]["fibre"]
    grades = [grade for group in result["groups"] for grade in group["grades"]]
    assert [value for name, value in found if name == "Grade"] == grades
    with jobs.open_file(service, job.id, "overlay.png") as png:
        np.testing.assert_array_equal(overlay.pixel_array, Image.open(png).convert("RGB"))
    assert PdfReader(io.BytesIO(pdf.EncapsulatedDocument[: pdf.EncapsulatedDocumentLength])).pages


def test_other_programs_find_the_objects_valid(filed, tmp_path):
    for number, each in enumerate(filed[-1]):
        each.save_as(tmp_path / f"{number}.dcm")
        said = run("dciodvfy", tmp_path / f"{number}.dcm", package="dicom3tools").stderr
        assert said
        assert "Error" not in said, said
    dumped = run("dsrdump", "+Pl", tmp_path / "0.dcm")
    assert dumped.returncode == 0
    assert "E:" not in dumped.stderr
    assert all(words in dumped.stdout for words in ("Quality index", "Algorithm Version", "specks A"))


def test_a_result_that_comes_back_is_not_analysed(filed):
    service, port, _, received = filed
    assert [store(port, each).Status for each in received] == [0, 0, 0]
    assert len(all_jobs(service)) == 1


def test_a_pacs_that_prefers_big_endian_gets_its_objects():
    with archive(syntaxes=[uid.ExplicitVRBigEndian, uid.ImplicitVRLittleEndian]) as (port, received):
        CStoreDestination(kind="c-store", host="127.0.0.1", port=port, ae_title="PACS").store([small_film(5)])
    assert [each.SOPInstanceUID for each in received] == ["2.25.5"]


def test_a_refused_delivery_is_shown_and_retried_with_the_same_uids(tmp_path):
    with (
        archive(status=0xA700) as (pacs, refused),
        node(tmp_path, c_store_destination(pacs)) as (service, port),
    ):
        film = phantom_film()
        for keyword in ("PatientBirthDate", "PatientSex", "StudyID", "StudyTime", "AccessionNumber"):
            film.pop(keyword, None)
        store(port, film)
        drain(service)
        assert deliveries.send_due(service) == 0
        [delivery] = all_jobs(service)[0].deliveries
        assert delivery.state == "pending"
        assert "A700" in delivery.error.message
        deliveries.retry(service, delivery.id)
        deliveries.send_due(service)
    assert len(refused) >= 2
    assert len({each.SOPInstanceUID for each in refused}) == 1


def test_a_patient_image_is_rejected_with_no_picture_or_reply_and_can_be_purged(tmp_path):
    with archive() as (pacs, received), node(tmp_path, c_store_destination(pacs)) as (service, port):
        store(port, simulation.expose(simulation.breast(), pixel_size=0.1).dataset(QualityControlImage="YES"))
        drain(service)
        deliveries.send_due(service)
        [job] = all_jobs(service)
        assert (job.state, job.error.code) == ("rejected", "phantom_not_found")
        assert (job.deliveries, received) == ((), [])
        assert not [name for name in job.files if name != "result.json"]
        jobs.delete(service, job.id)
        assert [path for path in service.store.root.rglob("*") if path.is_file()] == []
