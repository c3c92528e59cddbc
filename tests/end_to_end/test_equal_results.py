"""The library, the command line and HTTP give equal results, embedded and on the real servers."""

import json

import pytest
from click.testing import CliRunner

import mammetry
from mammetry import simulation
from mammetry_api.cli import main
from mammetry_api.client import Client
from tests.support.servers import eventually


def run(*words, status=0, env=None):
    done = CliRunner().invoke(main, [str(word) for word in words], env=env)
    assert done.exit_code == status, done.output
    return done.stdout


def lines(*words, **options):
    return [json.loads(line) for line in run(*words, "--json", **options).splitlines()]


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    layout = simulation.tormam(seed=3)
    shots = [simulation.expose(layout, seed=seed) for seed in range(3)]
    for name, shot in zip(["reference-1", "reference-2", "today"], shots, strict=True):
        (folder / f"{name}.dcm").write_bytes(shot.dicom())
    (folder / "regions.csv").write_bytes(shots[0].regions_csv())
    (folder / "cut.dcm").write_bytes(shots[2].dicom()[:100_000])
    references = sorted(folder.glob("reference-*"))
    run("enrol", *references, "--kind", "tormam", "--regions", folder / "regions.csv", "--out", folder / "qc")
    return folder


@pytest.fixture
def client(deployment):
    with Client(deployment.url, deployment.token) as client:
        yield client


@pytest.fixture
def env(deployment):
    return {"MAMMETRY_URL": deployment.url, "MAMMETRY_TOKEN": deployment.token}


def test_enrolling_and_scoring(client, env, films, tmp_path):
    references, today = sorted(films.glob("reference-*")), films / "today.dcm"
    phantom = mammetry.enrol(references, films / "regions.csv", kind="tormam", name="qc")
    expected = mammetry.score(today, phantom).to_dict()
    assert expected["groups"][0]["grades"] == [3]

    assert client.wait(client.enrol("qc", references, films / "regions.csv").id).state == "succeeded"
    job = client.wait(client.submit(today, phantom="qc").id)
    assert client.result(job.id) == {"film": job.film, **expected}
    assert job.verdict == "no_baseline"
    assert client.add_phantom("qc", films / "qc") == 1, "the command line enrolled another phantom"

    batch = [today, films / "cut.dcm"]
    local = lines("score", *batch, "--phantom", films / "qc", "--out", tmp_path / "local", status=3)
    assert local[0] == {"film": str(today), **expected}
    assert (
        lines("submit", *batch, "--phantom", "qc", "--out", tmp_path / "remote", status=3, env=env) == local
    )
    [picture] = (tmp_path / "local").rglob("overlay.png")
    assert (
        tmp_path / "remote" / picture.relative_to(tmp_path / "local")
    ).read_bytes() == picture.read_bytes()


def test_searching(client, env, tmp_path):
    shot = simulation.expose(simulation.breast(seed=1), seed=1, pixel_size=0.2)
    (film := tmp_path / "breast.dcm").write_bytes(shot.dicom())
    x, y = (round(value) for value in (shot.groups[0].details[0].x, shot.groups[0].details[0].y))
    expected = mammetry.match(film, [(x, y)]).to_dict()
    assert expected["matches"]

    job = client.wait(client.submit(film, at=[(x, y)]).id)
    assert client.result(job.id) == {"film": job.film, **expected}

    local = lines("match", film, "--at", f"{x},{y}", "--out", tmp_path / "local")
    assert local == [{"film": str(film), **expected}]
    assert lines("submit", film, "--at", f"{x},{y}", "--wait", env=env) == local
    assert client.file(job.id, "distances.tif") == (tmp_path / "local/distances.tif").read_bytes()


def test_every_worker_is_serving_and_the_doctor_finds_nothing(client, deployment):
    for queue in ("scoring", "matching"):
        ready = f'mammetry_worker_slots{{queue="{queue}"}} {deployment.workers}.0'
        eventually(lambda ready=ready: ready in client.get("/metrics").text, 200)
    findings = lines("doctor", env=deployment.settings)
    assert [each for each in findings if each["status"] != "ok" and "folder" not in each["check"]] == []
