import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydicom import dcmread, uid

from mammetry import InvalidRequest
from mammetry import simulation as sim
from mammetry_workers import jobs
from mammetry_workers.errors import Conflict, NotFound, TooLarge, Unavailable
from mammetry_workers.jobs import lifecycle, tables
from mammetry_workers.runners import drain
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings
from tests.jobs.helpers import empty_trash, rows, search, send, stored
from tests.support.stack import small_film


class Trickle:
    """A stream that cannot seek, and gives a few bytes at a time."""

    def __init__(self, content, then=None):
        self.stream, self.then = io.BytesIO(content), then

    def read(self, size):
        chunk = self.stream.read(min(size, 999))
        if not chunk and self.then:
            raise self.then
        return chunk


def test_the_same_film_is_one_job_however_it_is_given(any_service, tmp_path):
    (path := tmp_path / "film").write_bytes(film := small_film())
    forms = [jobs.Upload(path), jobs.Upload(film), jobs.Upload(Trickle(film))]
    made = [jobs.submit(any_service, form, search()) for form in forms]
    path.unlink()
    assert [each.created for each in made] == [True, False, False]
    assert len({each.job.id for each in made}) == len(stored(any_service)) == 1
    with jobs.open_film(any_service, made[0].job.film) as original:
        assert original.read() == film


def test_senders_that_race_with_one_film_make_one_job(any_service):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda _: jobs.submit(any_service, jobs.Upload(b"film"), search()), range(8)))
    assert sum(each.created for each in made) == len(rows(any_service, tables.tasks)) == 1
    assert len(stored(any_service)) == 1


def test_another_request_is_another_job_on_the_same_film(service):
    one, other = send(service), send(service, request=search(top=3))
    assert one.id != other.id
    assert one.film == other.film


def test_a_resend_in_another_encoding_adds_nothing_and_other_pixels_are_flagged(any_service):
    def encoded(dataset):
        dataset.save_as(stream := io.BytesIO())
        return stream.getvalue()

    original = sim.expose(sim.flat_block(), pixel_size=1.0).dicom()
    recoded, altered = dcmread(io.BytesIO(original)), dcmread(io.BytesIO(original))
    recoded.compress(uid.RLELossless, generate_instance_uid=False)
    altered.PixelData = b"\1\1" + altered.PixelData[2:]
    first, again, other = (send(any_service, film) for film in (original, encoded(recoded), encoded(altered)))
    assert (again.id, again.flags) == (first.id, ())
    assert (other.film != first.film, other.flags) == (True, ("uid_reused",))
    assert len(stored(any_service)) == 2


def test_a_cancelled_job_runs_again_when_retried_or_resent(any_service):
    job = send(any_service)
    for again in (lambda: jobs.retry(any_service, job.id), lambda: send(any_service)):
        assert jobs.cancel(any_service, job.id).state == "cancelled"
        assert drain(any_service) == 0
        assert (again().id, again().state) == (job.id, "queued")
    assert drain(any_service) == 1
    for refused in (jobs.retry, jobs.cancel):
        with pytest.raises(Conflict):
            refused(any_service, job.id)


def test_reanalysis_adds_a_result_and_overwrites_none(any_service):
    first = send(any_service)
    drain(any_service)
    before = jobs.get(any_service, first.id), jobs.result(any_service, first.id)
    same, fewer = jobs.reanalyse(any_service, first.id), jobs.reanalyse(any_service, first.id, search(top=2))
    assert drain(any_service) == 2
    assert (jobs.get(any_service, first.id), jobs.result(any_service, first.id)) == before
    assert (same.reanalysis_of, jobs.result(any_service, same.id)) == (first.id, before[1])
    assert len(jobs.result(any_service, fewer.id)["matches"]) == 2


def test_a_film_over_the_limit_is_refused_and_leaves_nothing(tmp_path):
    with Service.open(Settings(data=tmp_path, max_upload_mb=1)) as service:
        (path := tmp_path / "large").write_bytes(bytes(2**20 + 1))
        for upload in (jobs.Upload(path), jobs.Upload(Trickle(path.read_bytes()))):
            with pytest.raises(TooLarge, match="1 MB"):
                jobs.submit(service, upload, search())
        assert send(service, bytes(2**20)).state == "queued"
        assert len(stored(service)) == 1


def test_an_upload_that_breaks_off_leaves_nothing(any_service):
    with pytest.raises(EOFError):
        send(any_service, Trickle(bytes(5000), then=EOFError()))
    assert stored(any_service) == []
    assert jobs.page(any_service).items == ()


def test_a_film_whose_row_was_never_committed_is_swept_from_the_store(any_service, monkeypatch):
    def lost(*_):
        raise Unavailable("database_unavailable", "It went down.")

    kept = send(any_service, 1)
    monkeypatch.setattr(lifecycle, "add_task", lost)
    with pytest.raises(Unavailable):
        send(any_service, 2)
    empty_trash(any_service)
    assert [kept.film in key for key in stored(any_service)] == [True]


@pytest.mark.parametrize(
    ("how", "code"),
    [
        ({"request": jobs.ScoreRequest(phantom="nonesuch")}, "unknown_phantom"),
        ({"request": jobs.ScoreRequest(), "others": ["another"]}, "too_many_films"),
        ({"request": jobs.EnrolRequest(name="acr-dm", kind="tormam")}, "invalid_name"),
        ({"destinations": ["http://127.0.0.1/"]}, "unknown_destination"),
    ],
)
def test_a_wrong_request_is_refused_before_the_film_is_stored(service, how, code):
    with pytest.raises(InvalidRequest) as refusal:
        send(service, **how)
    assert (refusal.value.code, stored(service)) == (code, [])


def test_a_film_is_named_only_by_its_id(service):
    with pytest.raises(NotFound):
        jobs.submit(service, "../mammetry.db", search())
    with pytest.raises(NotFound):
        jobs.open_film(service, "..")
