import pytest
from pydicom import Dataset, FileMetaDataset, uid

from mammetry_api.dicom import receiving
from mammetry_api.dicom.folder import PATIENCE_SECONDS, RETRY_SECONDS, Watcher
from mammetry_api.dicom.intake import Intake
from mammetry_workers import jobs
from mammetry_workers.runners import drain
from tests.dicom.peers import all_jobs, small_film
from tests.films.containers import saved
from tests.support.servers import eventually


@pytest.fixture
def export(tmp_path):
    (folder := tmp_path / "export").mkdir()
    return folder


def settle(watcher, start=0):
    watcher.scan(start)
    watcher.scan(start + RETRY_SECONDS)


def test_an_export_gives_its_films_and_nothing_else(service, export):
    index = Dataset()
    index.DirectoryRecordSequence, index.file_meta = [], FileMetaDataset()
    index.file_meta.MediaStorageSOPClassUID = uid.MediaStorageDirectoryStorage
    index.file_meta.MediaStorageSOPInstanceUID = "2.25.9"
    index.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    (export / "DICOMDIR").write_bytes(saved(index))
    (export / "A" / "B").mkdir(parents=True)
    strays = {"notes.txt": b"hello", "empty": b"", "viewer.exe": b"MZ" + bytes(500)}
    films = {"A/B/IM0001": 1, "A/film.DCM": 2, "A/copy.dcm": 2, "film.dcm.part": 3, "._film.dcm": 4}
    for name, data in (strays | {name: saved(small_film(n)) for name, n in films.items()}).items():
        (export / name).write_bytes(data)
    before = sorted(export.rglob("*"))
    with receiving(service, host="127.0.0.1", watch=export):
        eventually(lambda: len(all_jobs(service)) == 2, 30)
    settle(Watcher(Intake(service), export))
    assert [job.source for job in all_jobs(service)] == ["folder"] * 2
    assert export / "DICOMDIR" in before == sorted(export.rglob("*"))


def test_a_half_written_file_is_waited_for(service, export):
    whole, watcher = saved(small_film(1, (400, 400))), Watcher(Intake(service), export)
    stages = [whole[:100], whole[:300], whole[:90_000], whole[:90_000].ljust(len(whole), b"\0")]
    for minute, stage in enumerate(stages):
        (export / "film").write_bytes(stage)
        settle(watcher, 60 * minute)
        assert all_jobs(service) == []
    (export / "film").write_bytes(whole)
    settle(watcher, 300)
    [job] = all_jobs(service)
    with jobs.open_film(service, job.film) as film:
        assert film.read() == whole


def test_a_file_that_stays_short_ends_as_a_rejected_job(service, export):
    (export / "film").write_bytes(saved(small_film())[:-500])
    watcher = Watcher(Intake(service), export)
    settle(watcher)
    settle(watcher, PATIENCE_SECONDS)
    drain(service)
    assert [job.error.code for job in all_jobs(service)] == ["truncated"]


def test_a_film_is_retried_after_an_outage_and_stays_deleted_after_a_restart(service, export, tmp_path):
    (export / "film").write_bytes(saved(small_film()))
    watcher, away = Watcher(Intake(service), export), service.store.root.rename(tmp_path / "away")
    settle(watcher)
    away.rename(service.store.root)
    settle(watcher, 60)
    [job] = all_jobs(service)
    jobs.delete(service, job.id)
    settle(Watcher(Intake(service), export))
    assert all_jobs(service) == []


def test_a_file_that_we_fail_on_does_not_hold_up_the_next(service, export):
    class Failing(Intake):
        def take(self, film, origin):
            if film.name.endswith("1"):
                raise MemoryError
            return super().take(film, origin)

    for number in (1, 2):
        (export / f"film{number}").write_bytes(saved(small_film(number)))
    settle(Watcher(Failing(service), export))
    assert len(all_jobs(service)) == 1
