from xml.etree import ElementTree

import pytest
from pydicom import Dataset

from mammetry_workers.access import Role
from tests.dicom.peers import all_jobs, small_film
from tests.films.containers import saved

BOUNDARY = "b" * 73
RELATED = f'multipart/related; type="application/dicom"; boundary={BOUNDARY}'


def body(*parts):
    opening = f"--{BOUNDARY}\r\nContent-Type: application/dicom\r\n\r\n".encode()
    return b"".join(opening + part + b"\r\n" for part in parts) + f"--{BOUNDARY}--\r\n".encode()


def post(site, data, path="/dicomweb/studies", content_type=RELATED, **headers):
    return site.client(Role.SUBMIT).post(path, data=data, content_type=content_type, headers=headers)


def test_each_part_becomes_a_job_once(site):
    for content_type in (RELATED, f'Multipart/Related; type=application/dicom; boundary="{BOUNDARY}"'):
        answer = post(site, body(saved(small_film(1)), saved(small_film(2))), content_type=content_type)
        assert (answer.status_code, answer.mimetype) == (200, "application/dicom+json")
        stored = Dataset.from_json(answer.text).ReferencedSOPSequence
        assert [item.ReferencedSOPInstanceUID for item in stored] == ["2.25.1", "2.25.2"]
    assert [job.source for job in all_jobs(site.service)] == ["stow-rs"] * 2


def test_parts_that_fail_are_listed_and_the_rest_are_kept(site):
    here, elsewhere = (saved(small_film(n, StudyInstanceUID=f"2.25.10{n}")) for n in (1, 2))
    answer = post(site, body(b"a note", here, elsewhere), "/dicomweb/studies/2.25.101")
    assert answer.status_code == 202
    assert [item.FailureReason for item in Dataset.from_json(answer.text).FailedSOPSequence] == [0xC000] * 2
    assert len(all_jobs(site.service)) == 1
    assert post(site, body(b"")).status_code == 409


def test_the_answer_is_xml_for_a_sender_that_asks(site):
    answer = post(site, body(saved(small_film(7))), Accept="application/dicom+xml")
    path = "*[@tag='00081199']/Item/*[@keyword='ReferencedSOPInstanceUID']/Value"
    assert ElementTree.fromstring(answer.data).findtext(path) == "2.25.7"


@pytest.mark.parametrize(
    ("cut", "content_type", "status"),
    [
        (-200, RELATED, 400),
        (0, RELATED, 400),
        (None, RELATED.replace("bbb", "ccc"), 400),
        (None, "application/dicom", 415),
        (None, RELATED.replace("dicom", "dicom+xml"), 415),
    ],
)
def test_a_malformed_request_stores_nothing(site, cut, content_type, status):
    assert post(site, body(saved(small_film()))[:cut], content_type=content_type).status_code == status
    assert all_jobs(site.service) == []


def test_with_storage_down_nothing_is_acknowledged(site, tmp_path):
    site.service.store.root.rename(tmp_path / "away")
    answer = post(site, body(saved(small_film())))
    assert (answer.status_code, all_jobs(site.service)) == (503, [])
    assert "Retry-After" in answer.headers
