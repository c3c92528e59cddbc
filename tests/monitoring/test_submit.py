"""What ``mammetry submit --wait`` says of a scored film."""

import pytest
from click.testing import CliRunner

from mammetry_api.cli import main
from mammetry_workers import jobs
from mammetry_workers.access import Role
from tests.support.monitoring import flat_film


@pytest.mark.parametrize(("role", "explained"), [(Role.PHYSICIST, True), (Role.SUBMIT, False)])
def test_a_flat_fields_alarm_comes_with_its_reason_if_the_role_may_read_it(
    desk, tmp_path, monkeypatch, role, explained
):
    desk.commission(range(3))
    wait = jobs.wait
    monkeypatch.setattr(jobs, "wait", lambda *asked: desk.site.drain() or wait(*asked))
    (tmp_path / "low.dcm").write_bytes(flat_film(5, dose=0.5))
    with desk.site.listening() as url:
        env = {"MAMMETRY_URL": url, "MAMMETRY_TOKEN": desk.site.token(role)}
        done = CliRunner().invoke(main, ["submit", str(tmp_path / "low.dcm"), "--wait"], env=env)
    assert done.exit_code == 0, done.output
    assert "scored as flat" in done.stdout
    assert "verdict action" in done.stdout
    assert ("below its baseline" in done.stdout) == explained
