import errno
import http.client
import io
import json
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import httpx
import pytest
import structlog
from prometheus_client.parser import text_string_to_metric_families

from mammetry import MammetryError
from mammetry_api.http.server import create_server
from mammetry_workers import jobs
from mammetry_workers.store.base import unavailable
from tests.support.web import open_site


def connect(site, url):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {site.token()}"}, timeout=60)


def fail_with(error):
    def fail(*_, **__):
        raise error

    return fail


def test_an_oversized_upload_is_refused_before_its_body_is_sent(tmp_path):
    with open_site(tmp_path, max_upload_mb=1) as site, site.listening() as url, connect(site, url) as client:
        bare = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
        bare.request("POST", "/v1/jobs", headers={"Content-Length": 2**20 + 1})
        with bare.getresponse() as answer:
            assert (answer.status, answer.headers["Content-Type"]) == (413, "application/problem+json")
            assert "limit of 1 MB" in json.load(answer)["detail"]
        bare.close()

        assert client.post("/v1/jobs", content=bytes(2**20)).status_code == 202
        chunked = client.post("/v1/jobs", content=iter([b"in ", b"chunks"]))
        assert client.get(f"{chunked.headers['Location']}/film").content == b"in chunks"
        assert site.client().post("/v1/jobs", data=bytes(2**20 + 1)).json["code"] == "too_large"


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_a_strangers_upload_does_not_stay_on_disk(site, monkeypatch, headers):
    spooled, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *mode: spooled.append(make(*mode)) or spooled[-1])

    def body():
        for _ in range(500):
            yield bytes(2**20)
            if spooled and spooled[0].closed:
                yield bytes(2**22)
                return
        pytest.fail("The upload is still being kept.")

    with site.listening() as url:
        response = httpx.post(f"{url}/v1/jobs", content=body(), headers=headers, timeout=60)
    assert (response.status_code, response.json()["status"]) == (401, 401)
    assert len(spooled) == 1


def test_a_large_upload_with_a_token_arrives_whole(site):
    film = bytes(range(256)) * 2**16
    with site.listening() as url, connect(site, url) as client:
        assert client.get(client.post("/v1/jobs", content=film).headers["Location"] + "/film").content == film


def test_too_many_files_are_refused_with_the_limit(site):
    response = site.client().post(
        "/v1/batches", data={"films": [(io.BytesIO(b"x"), "x") for _ in range(201)]}
    )
    assert response.status_code == 413
    assert "200 files" in response.json["detail"]


def test_long_polls_cannot_take_every_thread(tmp_path, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(jobs, "wait", lambda service, job, _: release.wait(60) and jobs.get(service, job))
    with (
        open_site(tmp_path, http_threads=4) as site,
        site.listening() as url,
        connect(site, url) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        job = client.post("/v1/jobs", content=b"film").headers["Location"]
        polls = as_completed(pool.submit(client.get, f"{job}?wait=60") for _ in range(8))
        assert [next(polls).result().headers["Retry-After"] for _ in range(6)] == ["1"] * 6
        assert client.post(f"{job}/cancel").status_code == 200
        release.set()
        assert [poll.result().json()["state"] for poll in polls] == ["cancelled"] * 2


def test_with_the_store_down_a_sender_gets_503_and_no_job(site, monkeypatch):
    client = site.client()
    assert client.get("/readyz").json == {"status": "ok", "checks": {"database": "ok", "store": "ok"}}
    for method in ("put", "check"):
        monkeypatch.setattr(site.service.store, method, fail_with(unavailable("it is full")))
    for response in (client.post("/v1/jobs", data=b"film"), client.get("/readyz")):
        assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert client.get("/v1/jobs").json["items"] == []
    assert client.get("/healthz").status_code == 200


def test_with_no_room_to_receive_a_sender_gets_503(site, monkeypatch):
    with site.listening() as url, connect(site, url) as client:
        monkeypatch.setattr(tempfile, "TemporaryFile", fail_with(OSError(errno.ENOSPC, "No space")))
        response = client.post("/v1/jobs", content=bytes(600_000))
        assert (response.status_code, response.headers["Retry-After"]) == (503, "5")


def test_a_fault_of_ours_is_logged_and_tells_the_caller_nothing(site, monkeypatch):
    monkeypatch.setattr(jobs, "page", fail_with(KeyError("private")))
    with structlog.testing.capture_logs() as logs:
        response = site.client().get("/v1/jobs")
    assert (response.status_code, response.json["code"]) == (500, "internal_error")
    assert "private" not in response.text
    assert logs[0]["route"] == "/v1/jobs"


def test_a_wrong_method_or_url_is_a_problem_document(site):
    response = site.client().delete("/v1/jobs")
    assert (response.json["status"], response.json["title"]) == (405, "Method Not Allowed")
    assert "POST" in response.headers["Allow"]
    assert site.client().get("/v1/nowhere").json["code"] == "not_found"


def test_metrics_count_the_queue_and_the_outcomes(site):
    client = site.client()
    client.post("/v1/jobs", data=b"no image")
    site.drain()
    client.post("/v1/jobs", data=b"waits")
    families = text_string_to_metric_families(site.client(None).get("/metrics").text)
    value = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert value["mammetry_queue_depth", "scoring"] == 1
    assert value["mammetry_queue_depth", "matching"] == 0
    assert value["mammetry_queue_oldest_seconds", "scoring"] >= 0
    assert value["mammetry_jobs_total", "score", "not_an_image", "rejected"] == 1
    assert value["mammetry_http_request_seconds_count", "POST", "/v1/jobs", "202"] == 2


@pytest.mark.parametrize(("trusted", "address"), [(None, "127.0.0.1"), ("127.0.0.1", "127.0.0.9")])
def test_only_a_trusted_proxy_may_say_where_a_request_came_from(tmp_path, trusted, address):
    with (
        open_site(tmp_path, trusted_proxy=trusted) as site,
        site.listening() as url,
        connect(site, url) as client,
    ):
        client.post("/v1/jobs", content=b"film", headers={"X-Forwarded-For": "127.0.0.9"})
        assert client.get("/v1/audit").json()["items"][0]["address"] == address


def test_a_port_in_use_is_a_plain_error(site):
    with site.listening() as url, pytest.raises(MammetryError, match="already in use"):
        create_server(site.service, "127.0.0.1", int(url.rpartition(":")[2]))
