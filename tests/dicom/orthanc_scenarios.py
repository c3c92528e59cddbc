"""`mammetry serve` and a real Orthanc, as a hospital would join them. test_orthanc.py runs these."""

import hashlib
import http.server
import os
import secrets
import subprocess
import sys
import threading
from types import SimpleNamespace

import httpx
import pytest

from mammetry_api.client import Client
from tests.dicom.peers import NAME, PATIENT_ID, c_store_destination, phantom_film, small_film, store
from tests.films.containers import saved
from tests.support.orthanc import Orthanc
from tests.support.servers import Process, eventually, free_port

MAMMETRY = [sys.executable, "-m", "mammetry_api"]


class Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(
            str(self.headers).encode() + self.rfile.read(int(self.headers["Content-Length"]))
        )
        self.send_response(204)
        self.end_headers()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hospital")
    (folder / "export").mkdir()
    port, dicom_port, token = free_port(), free_port(), secrets.token_hex(24)
    with Orthanc() as orthanc, http.server.HTTPServer(("127.0.0.1", 0), Hook) as hook:
        hook.received = []
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        (folder / "site.toml").write_text(f"""
            {c_store_destination(orthanc.dicom_port, "events = []")}
            [destinations.web]
            kind = "stow-rs"
            url = "{orthanc.url}/dicom-web"
            events = []
            [destinations.hook]
            kind = "webhook"
            url = "http://127.0.0.1:{hook.server_port}/"
            secret = "{secrets.token_hex(24)}"
            events = ["job.succeeded", "job.rejected", "alert"]
            [[dicom.rules]]
            sender = "PACS"
            destinations = ["pacs"]
            [[dicom.rules]]
            destinations = ["web"]
        """)
        settings = {
            "DATA": folder / "data",
            "CONFIG": folder / "site.toml",
            "TOKEN": token,
            "SCORING_SLOTS": 1,
        }
        settings |= {"WARM_UP": False, "LOG_LEVEL": "debug"}
        env = os.environ | {f"MAMMETRY_{name}": str(value) for name, value in settings.items()}
        options = ["--port", port, "--dicom-port", dicom_port, "--watch", folder / "export"]
        server = Process([*MAMMETRY, "serve", *options], folder / "log", env=env).start()
        url, bearer = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {token}"}
        try:
            eventually(lambda: "is serving" in server.log.read_text() or not server.running)
            assert server.running, server.log.read_text()
            orthanc.ask(
                "PUT", "/modalities/qc", json={"AET": "MAMMETRY", "Host": "127.0.0.1", "Port": dicom_port}
            )
            orthanc.ask(
                "PUT", "/dicom-web/servers/qc", json={"Url": f"{url}/dicomweb/", "HttpHeaders": bearer}
            )
            with Client(url, token) as client:
                yield SimpleNamespace(**locals())
        finally:
            server.kill()
            hook.shutdown()


def archived(site, **tags):
    return site.orthanc.ask("POST", "/instances", content=saved(phantom_film(**tags)))


def modalities(site, instance):
    series = site.orthanc.ask("GET", f"/studies/{instance['ParentStudy']}/series")
    return sorted(each["MainDicomTags"]["Modality"] for each in series)


def newest(site):
    return next(site.client.jobs())


def pull(site, *options):
    command = [*MAMMETRY, "dicom", "pull", "pacs", *options]
    return subprocess.run(command, env=site.env, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("route", "source", "destination"),
    [("/modalities/qc/store", "c-store", "pacs"), ("/dicom-web/servers/qc/stow", "stow-rs", "web")],
)
def test_orthanc_sends_and_the_results_appear_in_the_study(site, route, source, destination):
    film = archived(site)
    site.orthanc.ask("POST", route, json={"Resources": [film["ID"]]})
    eventually(lambda: modalities(site, film) == ["MG", "OT", "SR"], 120)
    job = newest(site)
    assert (job.source, job.state, job.phantom) == (source, "succeeded", "acr-dm")
    assert destination in {delivery["destination"] for delivery in job.deliveries}

    site.orthanc.ask("POST", route, json={"Resources": [film["ParentStudy"]]})  # our results too
    assert newest(site).id == job.id


def test_results_wait_for_orthanc_to_come_back(site):
    film = phantom_film()
    instance = site.orthanc.ask("POST", "/instances", content=saved(film))
    site.orthanc.kill()
    assert store(site.dicom_port, film, sender="PACS").Status == 0
    eventually(
        lambda: [each for each in newest(site).deliveries if each["destination"] == "pacs" and each["error"]]
    )
    site.orthanc.start()
    eventually(lambda: {each["state"] for each in newest(site).deliveries} == {"delivered"})
    assert modalities(site, instance) == ["MG", "OT", "SR"]


@pytest.mark.parametrize(("how", "source"), [([], "pull"), (["--move"], "c-store")])
def test_a_pull_fetches_the_units_qc_films_and_no_others(site, how, source):
    qc = f"QC-{source}"
    wanted = archived(site, PatientID=qc, StationName="ROOM1", StudyDate="20260301")
    archived(site, PatientID=qc, StationName="ROOM2", StudyDate="20260301")
    archived(site, PatientID=qc, StationName="ROOM1", StudyDate="20250301")
    archived(site, PatientID="SOMEONE", StationName="ROOM1", StudyDate="20260301")
    options = ["--patient-id", f"{qc}*", "--station", "ROOM1", "--since", "2026-01-01", *how]
    before = len(list(site.client.jobs()))
    assert "1 films received" in pull(site, *options)
    eventually(lambda: modalities(site, wanted) == ["MG", "OT", "SR"])
    assert "1 series found" in pull(site, *options)
    assert (len(list(site.client.jobs())), newest(site).source) == (before + 1, source)


def test_the_patient_is_named_only_in_the_stored_originals(site):
    before = len(list(site.client.jobs()))
    named = f"Plantedname_{PATIENT_ID}.dcm"
    (site.folder / "export" / named).write_bytes(saved(phantom_film()))
    for data in (saved(phantom_film()), saved(phantom_film())[:5000], saved(small_film(PatientName=NAME))):
        httpx.post(
            f"{site.url}/v1/jobs", files={"film": (named, data)}, headers=site.bearer
        ).raise_for_status()
    eventually(lambda: len(list(site.client.jobs())) == before + 4)
    jobs = [site.client.wait(job.id) for job in site.client.jobs()]
    eventually(
        lambda: all(each["state"] != "pending" for job in site.client.jobs() for each in job.deliveries)
    )

    paths = [
        "/metrics",
        "/v1/jobs",
        "/v1/series",
        "/v1/audit",
        *(f"/v1/jobs/{job.id}/result" for job in jobs),
    ]
    seen = {
        path: httpx.get(site.url + path, headers=site.bearer).raise_for_status().content for path in paths
    }
    seen |= {f"webhook {n}": message for n, message in enumerate(site.hook.received)}
    seen |= {str(path): path.read_bytes() for path in (site.folder / "data").rglob("*") if path.is_file()}
    seen["log"] = site.server.log.read_bytes()
    assert len(site.hook.received) >= len(jobs)

    originals = {hashlib.sha256(site.client.film(job.id)).digest() for job in jobs}
    for place, content in seen.items():
        if hashlib.sha256(content).digest() not in originals:
            assert b"planted" not in (place.encode() + content).lower(), place
