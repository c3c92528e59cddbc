import json
import socket

import pytest
from click.testing import CliRunner

from mammetry_api.cli import main
from mammetry_workers import jobs
from mammetry_workers.service import Service
from tests.support.fixtures import settings_from


def doctor(folder, **env):
    done = CliRunner().invoke(main, ["doctor", "--json", "--data", str(folder)], env=env)
    findings = {finding["check"]: finding for finding in map(json.loads, done.stdout.splitlines())}
    failed = {check for check, finding in findings.items() if finding["status"] == "failed"}
    assert done.exit_code == bool(failed)
    assert all(finding["fix"] for finding in findings.values() if finding["status"] != "ok")
    return findings, failed


@pytest.fixture
def dead_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_a_new_machine_passes_and_is_left_as_it_was(tmp_path):
    findings, failed = doctor(tmp_path / "data")
    assert not failed
    assert "mammetry serve" in findings["database"]["fix"]
    assert not list(tmp_path.iterdir())


def test_waiting_jobs_with_no_worker_fail(service):
    assert doctor(service.settings.data)[1] == set()
    jobs.submit(service, jobs.Upload(b"film"), jobs.ScoreRequest())
    findings, failed = doctor(service.settings.data, MAMMETRY_TOKEN="short")
    assert failed == {"workers"}
    assert "guess" in findings["access"]["message"]


def test_a_wrong_setting_or_site_file_is_named(tmp_path):
    assert "MAMMETRY_PORT" in doctor(tmp_path, MAMMETRY_PORT="eighty")[0]["settings"]["message"]
    (tmp_path / "site.toml").write_text("[destinatons.pacs]")
    assert doctor(tmp_path, MAMMETRY_CONFIG=str(tmp_path / "site.toml"))[1] == {"site file"}


def test_each_server_that_is_down_or_refuses_us_is_named(tmp_path, cluster_env, dead_port):
    Service.open(settings_from(cluster_env, data=tmp_path)).close()
    assert doctor(tmp_path, **cluster_env)[1] == set()
    for check, variable, value in [
        ("database", "MAMMETRY_DATABASE_URL", f"postgresql://mammetry:hidden@127.0.0.1:{dead_port}/x"),
        ("broker", "MAMMETRY_BROKER_URL", f"redis://:hidden@127.0.0.1:{dead_port}"),
        ("store", "MAMMETRY_S3_ENDPOINT", f"http://127.0.0.1:{dead_port}"),
        ("store", "MAMMETRY_S3_SECRET_KEY", "hidden"),
    ]:
        findings, failed = doctor(tmp_path, **cluster_env | {variable: value})
        assert failed == {check}
        assert "hidden" not in json.dumps(findings)
