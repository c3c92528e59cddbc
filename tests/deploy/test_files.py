"""No container engine is needed: the files are checked by their own tools, and against each other."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from click import Context

from mammetry import __version__
from mammetry_api.cli import main
from mammetry_workers.settings import Settings
from tests.support.servers import require
from tests.support.web import open_site

ROOT = Path(__file__).parents[2]


def run(*command, cwd=ROOT, check=True, **env):
    clean = {"PATH": os.environ["PATH"], **env}
    return subprocess.run(command, cwd=cwd, env=clean, check=check, capture_output=True, text=True)


def make_secrets(file):
    run(sys.executable, "deploy/make_secrets.py", file)
    return dict(line.split("=", 1) for line in file.read_text().splitlines())


def compose_config(*options, **env):
    return run(
        require("docker-compose"), "--env-file", os.devnull, *options, "config", "--format", "json", **env
    )


@pytest.fixture(scope="module")
def secrets(tmp_path_factory):
    return make_secrets(tmp_path_factory.mktemp("secrets") / "env")


@pytest.fixture(scope="module")
def compose(secrets):
    return json.loads(compose_config("--profile", "dicom", **secrets).stdout)


@pytest.fixture(scope="module")
def manifests():
    built = run(require("kustomize"), "build", "deploy/kubernetes").stdout
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(built)}


def test_secrets_are_random_private_and_never_replaced(tmp_path, secrets):
    file = tmp_path / "env"
    file.write_text("POSTGRES_PASSWORD=kept\nREDIS_PASSWORD=\nOTHER=1")
    made = make_secrets(file)
    assert (made["POSTGRES_PASSWORD"], made["OTHER"], len(made["REDIS_PASSWORD"])) == ("kept", "1", 40)
    assert not set(made.values()) & set(secrets.values())
    assert make_secrets(file) == made
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_compose_has_no_default_for_any_secret(secrets):
    for missing in secrets:
        done = compose_config(check=False, **secrets | {missing: ""})
        assert done.returncode != 0
        assert "make_secrets.py" in done.stderr


def test_compose_publishes_only_the_api_and_only_on_loopback(compose):
    services = compose["services"]
    published = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", [])]
    assert published == [("api", "127.0.0.1")]
    assert compose["networks"]["backend"]["internal"]
    for name, service in services.items():
        assert name == "api" or list(service["networks"]) == ["backend"]
        assert service["healthcheck"]["test"]
        assert service["restart"] == "unless-stopped"
        assert "container_name" not in service  # it would stop --scale
    assert set(compose["volumes"]) == {"postgres", "redis", "minio"}


def test_the_dicom_listener_is_published_only_where_the_site_says(secrets):
    options = ["-f", "docker-compose.yml", "-f", "deploy/compose.dicom.yml", "--profile", "dicom"]
    assert compose_config(*options, check=False, **secrets).returncode != 0
    opened = json.loads(compose_config(*options, MAMMETRY_DICOM_ADDRESS="127.0.0.1", **secrets).stdout)
    assert opened["services"]["dicom"]["ports"][0]["host_ip"] == "127.0.0.1"


@pytest.mark.parametrize("name", ["api", "worker", "dicom"])
def test_compose_uses_only_commands_and_settings_that_exist(compose, name):
    service = compose["services"][name]
    known = {f"MAMMETRY_{setting.upper()}" for setting in Settings.model_fields}
    assert service["environment"].keys() <= known
    command, words = main, service["command"][1:]
    while hasattr(command, "get_command"):
        command = command.get_command(Context(command), words.pop(0))
    command.make_context(name, words)


@pytest.mark.parametrize(
    ("workload", "service"),
    [
        (("Deployment", "api"), "api"),
        (("Deployment", "scoring"), "worker"),
        (("Deployment", "matching"), "worker"),
        (("StatefulSet", "postgres"), "postgres"),
        (("StatefulSet", "redis"), "redis"),
        (("StatefulSet", "minio"), "minio"),
    ],
)
def test_kubernetes_runs_the_commands_and_settings_of_compose(manifests, compose, secrets, workload, service):
    pod = manifests[workload]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    env = {}

    def expanded(text):
        return re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], text)

    for each in container["env"]:  # in order, as Kubernetes expands them
        secret = each.get("valueFrom", {}).get("secretKeyRef")
        env[each["name"]] = secrets[secret["key"]] if secret else expanded(each["value"])
    expected = compose["services"][service]
    queue = ["--queue", workload[1]] if service == "worker" else []
    assert [expanded(word) for word in container["args"]] == [*expected["command"], *queue]
    assert env.items() >= {(name, value) for name, value in expected["environment"].items() if value}
    assert container["image"] == expected.get("image") or container["image"].endswith(f":{__version__}")
    assert pod["securityContext"]["runAsNonRoot"]
    assert pod["enableServiceLinks"] is False


def test_kubernetes_scales_each_queue_on_a_metric_that_is_served(manifests, tmp_path):
    with open_site(tmp_path) as site:
        served = site.client(None).get("/metrics").text
    for queue in ("scoring", "matching"):
        scaled = manifests["ScaledObject", queue]["spec"]
        assert "replicas" not in manifests["Deployment", scaled["scaleTargetRef"]["name"]]["spec"]
        location = scaled["triggers"][0]["metadata"]["valueLocation"]
        assert queue in location
        assert f"\n{location} 0.0\n" in served


def test_the_files_that_the_image_copies_make_the_whole_wheel(tmp_path):
    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    copied = [
        source for line in re.findall(r"^COPY (\w.*) \S+$", dockerfile, re.M) for source in line.split()
    ]
    assert set(copied) == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))
    for source in copied:
        (shutil.copytree if (ROOT / source).is_dir() else shutil.copy)(ROOT / source, tmp_path / source)
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=tmp_path)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {"mammetry/errors.py", "mammetry_api/http/static/docs.html"} <= set(wheel.namelist())
    assert "--require-hashes -r requirements/runtime.txt" in dockerfile
    assert "\nUSER 10001" in dockerfile
