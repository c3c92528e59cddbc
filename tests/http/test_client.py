import json
import socket

import httpx
import pytest
from click.testing import CliRunner

from mammetry import FilmRejected, InvalidRequest
from mammetry_api import client as client_module
from mammetry_api.cli import main
from mammetry_api.client import Client, RequestRefused, ServiceError
from mammetry_workers import jobs
from mammetry_workers.access import Role
from mammetry_workers.store.base import unavailable
from tests.support.web import spotted_png

SEARCH = ["--at", "30,40", "--pixel-size", "0.2", "--whole-film"]


@pytest.fixture
def url(site, monkeypatch):
    """A server that runs its jobs when someone waits for one."""
    wait = jobs.wait
    monkeypatch.setattr(jobs, "wait", lambda *asked: site.drain() or wait(*asked))
    with site.listening() as url:
        yield url


@pytest.fixture
def client(site, url):
    with Client(url, site.token()) as client:
        yield client


@pytest.fixture
def submit(site, url):
    def run(*words, status=0, role=Role.ADMIN):
        env = {"MAMMETRY_URL": url, "MAMMETRY_TOKEN": site.token(role)}
        done = CliRunner().invoke(main, ["submit", *map(str, words)], env=env)
        assert done.exit_code == status, done.output
        return [json.loads(line) for line in done.stdout.splitlines()] if "--json" in words else done.output

    return run


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "export").mkdir()
    for n in range(4):
        (folder / f"{n}.png").write_bytes(spotted_png(n))
    return folder


def test_the_client_follows_a_job_through_its_life(client):
    film = spotted_png()
    job = client.submit(film, at=[(30, 40), (70, 25)], region=(0, 0, 90, 90), pixel_size=0.2, whole_film=True)
    assert job.request["options"]["at"] == [[30, 40], [70, 25]]
    with pytest.raises(TimeoutError):
        client.wait(job.id, timeout=0)
    assert client.cancel(job.id).finished
    client.retry(job.id)
    seen = []
    assert client.wait(job.id, progress=seen.append).state == seen[-1].state == "succeeded"
    assert json.loads(client.file(job.id, "result.json")) == client.result(job.id)
    assert client.film(job.id) == film
    again = client.reanalyse(job.id)
    assert [each.id for each in client.jobs(limit=1)] == [again.id, job.id]
    client.delete(job.id)
    with pytest.raises(RequestRefused) as refused:
        client.job(job.id)
    assert (refused.value.status, refused.value.code) == (404, "job_not_found")
    with pytest.raises(FilmRejected, match="empty"):
        client.submit(b"")


def test_the_client_sends_the_whole_file_again_after_a_503(site, client, folder, monkeypatch):
    put, faults, pauses = site.service.store.put, [unavailable("it is full")] * 2, []

    def flaky(*arguments):
        if faults:
            raise faults.pop()
        put(*arguments)

    monkeypatch.setattr(site.service.store, "put", flaky)
    monkeypatch.setattr(client_module.time, "sleep", pauses.append)
    assert client.film(client.submit(folder / "0.png").id) == spotted_png(0)
    assert pauses == [5, 5]


def test_the_client_sends_no_file_name(folder):
    def check(request):
        assert b"0.png" not in request.read() + request.url.raw_path
        return httpx.Response(400)

    with Client("http://127.0.0.1", "token", transport=httpx.MockTransport(check)) as client:
        with pytest.raises(RequestRefused):
            client.submit(folder / "0.png")
        with pytest.raises(RequestRefused):
            client.enrol("qc", [folder / "0.png"], folder / "0.png")


def test_a_wrong_address_or_no_token_fails_at_once(monkeypatch):
    monkeypatch.delenv("MAMMETRY_TOKEN", raising=False)
    with pytest.raises(InvalidRequest, match="MAMMETRY_TOKEN"):
        Client("http://127.0.0.1")
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        client = Client(f"http://127.0.0.1:{held.getsockname()[1]}", "token", patience=3600)
        with client, pytest.raises(ServiceError, match="No answer"):
            client.submit(b"film")


def test_submit_sends_a_folder_in_order_and_again_adds_nothing(submit, client, folder):
    sent = submit(folder, "--json", role=Role.SUBMIT)
    assert [(line["film"], line["state"]) for line in sent] == [
        (str(folder / f"{n}.png"), "queued") for n in range(4)
    ]
    assert submit(folder, "--json") == sent
    assert len(list(client.jobs())) == 4


def test_submit_does_not_upload_a_folders_stray_files(submit, client, folder):
    (folder / "letter.txt").write_text("Dear Ms Doe")
    assert "letter.txt" in submit(folder)
    assert len(list(client.jobs())) == 4


def test_submit_goes_on_past_bad_films_and_exits_3(submit, folder):
    (folder / "1.png").write_bytes(b"")
    (folder / "2.png").write_bytes(spotted_png()[:300])
    films = [*sorted(folder.iterdir()), folder / "absent.png"]
    printed = submit(*films, *SEARCH, "--wait", "--json", status=3, role=Role.SUBMIT)
    outcomes = [line["error"]["code"] if "error" in line else line["status"] for line in printed]
    assert outcomes == ["matched", "empty", "damaged", "matched", "unreadable"]
    assert "0.png: matched, " in submit(*films, *SEARCH, "--wait", status=3)


def test_submit_searches_other_films_as_match_does(submit, folder):
    (folder / "1.png").write_bytes(b"")
    (folder / "3.png").write_bytes(spotted_png()[:300])
    words = [folder / "0.png", *SEARCH, "--in", folder, "--json"]
    local = CliRunner().invoke(main, ["match", *map(str, words)]).stdout
    assert submit(*words, "--wait", status=3) == [json.loads(line) for line in local.splitlines()]


def test_submit_exits_2_for_wrong_usage_and_1_for_a_failed_job(submit, folder, monkeypatch):
    assert "no phantom" in submit(folder, "--phantom", "absent", status=2)
    assert "role" in submit(folder, status=2, role=Role.READ)
    monkeypatch.setattr("mammetry_workers.jobs.running.analyse", lambda work: 1 / 0)
    assert submit(folder / "0.png", "--wait", "--json", status=1)[0]["status"] == "failed"
