import json

import pytest
from click.testing import CliRunner

from mammetry import InvalidRequest
from mammetry import simulation as sim
from mammetry_api.cli import main
from mammetry_workers import backup, jobs, phantoms
from mammetry_workers.database.schema import all_tables
from mammetry_workers.runners import drain
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings
from tests.jobs.helpers import rows, send, stored
from tests.support.fixtures import settings_from

ACR = jobs.ScoreRequest(phantom="ours")


def contents(service):
    lasting = [table for table in all_tables().sorted_tables if table.name not in ("tasks", "trash")]
    tables = {table.name: sorted(map(repr, rows(service, table))) for table in lasting}
    return tables, {key: service.store.read(key) for key in stored(service)}


@pytest.mark.parametrize("into", ["embedded", "cluster"])
def test_a_restored_service_has_everything_and_goes_on_working(any_service, into, tmp_path, request):
    phantoms.add(any_service, "ours", b'extends = "acr-dm"\n')
    scored = send(any_service, sim.expose(sim.acr_dm()).dicom(), ACR)
    send(any_service, 1), send(any_service, b"junk")
    drain(any_service)
    queued = send(any_service, 2)
    assert backup.back_up(any_service, tmp_path / "backup").jobs == 4

    env = request.getfixturevalue("cluster_env") if into == "cluster" else {}
    with Service.open(settings_from(env, data=tmp_path / "new")) as new:
        assert backup.restore(new, tmp_path / "backup").missing == ()
        assert contents(new) == contents(any_service)
        assert jobs.result(new, scored.id) == jobs.result(any_service, scored.id)
        later = send(new, sim.expose(sim.acr_dm(), seed=2).dicom(), ACR)
        drain(new)
        assert [jobs.get(new, job.id).state for job in (queued, later)] == ["succeeded"] * 2
        with pytest.raises(InvalidRequest, match="already has data"):
            backup.restore(new, tmp_path / "backup")


def test_a_job_that_is_deleted_during_a_backup_is_left_out_of_it(service, tmp_path):
    def deleting(keys):
        jobs.delete(service, doomed.id)
        return keys

    doomed, _ = send(service, 1), send(service, 2)
    drain(service)
    copied = backup.back_up(service, tmp_path / "backup", deleting)
    assert (copied.jobs, copied.objects, copied.missing) == (1, len(stored(service)), ())


def test_a_backup_that_broke_off_cannot_be_restored(service, tmp_path):
    def interrupted(_):
        raise KeyboardInterrupt

    send(service)
    with pytest.raises(KeyboardInterrupt):
        backup.back_up(service, tmp_path / "backup", interrupted)
    with (
        Service.open(Settings(data=tmp_path / "new")) as new,
        pytest.raises(InvalidRequest, match="finished"),
    ):
        backup.restore(new, tmp_path / "backup")


def test_the_commands_say_what_they_copied_and_what_was_missing(service, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, [str(word) for word in words])

    send(service)
    data = service.settings.data
    assert run("backup", tmp_path / "a", "--data", data).output == "Backed up 1 job and 1 stored file.\n"
    assert (
        run("restore", tmp_path / "a", "--data", tmp_path / "new").stdout
        == "Restored 1 job and 1 stored file.\n"
    )
    assert run("backup", tmp_path / "a", "--data", data).exit_code == 2
    assert run("backup", tmp_path / "c", "--data", tmp_path).exit_code == 2
    service.store.remove("films")
    damaged = run("backup", tmp_path / "b", "--data", data)
    assert (damaged.exit_code, "missing" in damaged.output) == (1, True)
    assert len(json.loads((tmp_path / "b/backup.json").read_text())["missing"]) == 1
