"""Damaged copies of our own files, fed to each parser that takes them in.

Some damage, such as a changed digit, leaves a valid file. So each copy is either taken or clearly refused.
"""

import random
import shutil
from pathlib import Path

import pytest

from mammetry import InvalidRequest
from mammetry.grading.calibration import load_calibration
from mammetry_workers import backup, jobs
from mammetry_workers.service import DATABASE_FILE, Service
from mammetry_workers.settings import Settings
from tests.dicom.peers import all_jobs, small_film
from tests.dicom.test_stow import BOUNDARY, RELATED, body
from tests.films.containers import saved
from tests.support.web import site

__all__ = ["site"]

FORMATS = Path(__file__).parent / "formats"
# As in a server, where the libraries' warnings are logged and not raised.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")


def damaged(data, count=120):
    """Copies that are cut, or have bytes changed, zeroed, dropped or repeated, mostly near the start."""
    rng = random.Random(len(data))
    for _ in range(count):
        at, span = rng.randrange(min(len(data), rng.choice([900, len(data)]))), rng.choice([1, 2, 16])
        start, middle, end = data[:at], data[at : at + span], data[at + span :]
        other = rng.choice([rng.randbytes(span), bytes(span), b"", middle * 2, None])
        if (copy := start if other is None else start + other + end) != data:
            yield copy


def refused(answer):
    """Whether a request was refused, which must be as the sender's fault and with a cause."""
    assert answer.status_code < 500
    if answer.mimetype == "application/problem+json":
        assert answer.json["code"]
        assert answer.json["detail"].endswith(".")
    return answer.status_code >= 400


def test_a_form(site):
    film, client = saved(small_film(shape=(8, 8))), site.client()
    form = body(film).replace(b"Content-Type", b'Content-Disposition: form-data; name="f"; filename="a"\r\nX')
    kind = f"multipart/form-data; boundary={BOUNDARY}"
    for cut in range(0, len(form) - 4, 23):
        assert refused(client.post("/v1/jobs", data=form[:cut], content_type=kind))
    assert all_jobs(site.service) == []
    assert {refused(client.post("/v1/jobs", data=each, content_type=kind)) for each in damaged(form)} == {
        True,
        False,
    }


def test_a_stow_request(site):
    whole, client = body(saved(small_film(shape=(8, 8)))), site.client()
    for cut in range(0, len(whole) - 4, 23):
        assert refused(client.post("/dicomweb/studies", data=whole[:cut], content_type=RELATED))
    assert all_jobs(site.service) == []
    answers = [client.post("/dicomweb/studies", data=each, content_type=RELATED) for each in damaged(whole)]
    assert set(map(refused, answers)) == {True, False}


@pytest.mark.parametrize("sample", ["phantom-1/phantom.json", "definition-1.toml"])
def test_a_phantom(site, sample):
    whole, client = (FORMATS / sample).read_bytes(), site.client()
    assert not refused(client.put("/v1/phantoms/qc", data=whole))
    answers = [client.put("/v1/phantoms/qc", data=each) for each in damaged(whole)]
    assert {answer.json["code"] for answer in answers if refused(answer)} - {"empty"} == {"invalid_phantom"}


def test_a_calibration():
    codes = set()
    for each in damaged((FORMATS / "calibration-1.json").read_bytes(), 400):
        try:
            load_calibration(each)
        except InvalidRequest as error:
            codes.add(error.code)
    assert codes == {"invalid_calibration"}


@pytest.fixture
def unpacked(tmp_path):
    shutil.unpack_archive(FORMATS / "backup-1.zip", tmp_path / "backup")
    with Service.open(Settings(data=tmp_path / "new")) as service:
        yield service, tmp_path / "backup"


def test_a_stored_backup_is_restored(unpacked):
    service, folder = unpacked
    assert backup.restore(service, folder).missing == ()
    searched, rejected = all_jobs(service)
    assert jobs.result(service, searched.id)["status"] == "matched"
    assert rejected.error.code == "not_an_image"


def test_a_backup_with_a_damaged_database_or_manifest_is_refused(unpacked):
    service, folder = unpacked
    database, manifest = ((folder / name).read_bytes() for name in (DATABASE_FILE, backup.MANIFEST))
    later = manifest.replace(b'"format": 1', b'"format": 2')
    cases = [(each, manifest) for each in (b"", *damaged(database, 30))]
    cases += [(database, each) for each in (later, *(manifest[:cut] for cut in range(0, len(manifest), 97)))]
    for case in cases:
        (folder / DATABASE_FILE).write_bytes(case[0])
        (folder / backup.MANIFEST).write_bytes(case[1])
        with pytest.raises(InvalidRequest, match="cannot be restored"):
            backup.restore(service, folder)
    assert all_jobs(service) == []


def test_a_damaged_file_of_a_backup_is_named_and_the_rest_restored(unpacked):
    service, folder = unpacked
    film = min(folder.glob("objects/films/*/*/original"))
    film.write_bytes(next(damaged(film.read_bytes())))
    assert backup.restore(service, folder).missing == (film.relative_to(folder / "objects").as_posix(),)
    assert (len(all_jobs(service)), len(service.store.keys("films"))) == (2, 1)
