"""Settings, the database and the store."""

import errno
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from mammetry import InvalidRequest, MammetryError
from mammetry_workers.database import Database
from mammetry_workers.database.migrate import current_revision, migrate, newest_revision
from mammetry_workers.database.schema import all_tables
from mammetry_workers.errors import NotFound, Unavailable
from mammetry_workers.jobs import tables, trash
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings
from tests.jobs.helpers import send, stored
from tests.support.fixtures import settings_from
from tests.support.servers import free_port


def test_the_migrations_make_exactly_the_declared_tables(any_service):
    with any_service.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_processes_that_start_together_migrate_once(database, tmp_path, request):
    url = f"sqlite:///{tmp_path}/new/mammetry.db"
    if database == "postgresql":
        [url] = request.getfixturevalue("postgres_server").fresh().values()
    script = (
        "import sys, alembic.command; from mammetry_workers.database import Database, migrate; "
        "print(flush=True); sys.stdin.read(); migrate.migrate(Database(sys.argv[1]))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    starters = [subprocess.Popen([sys.executable, "-c", script, url], **pipes) for _ in range(3)]
    for starter in starters:
        with starter.stdout:
            starter.stdout.readline()
    for starter in starters:
        starter.stdin.close()
    assert [starter.wait() for starter in starters] == [0, 0, 0]
    opened = Database(url)
    assert current_revision(opened) == newest_revision()
    opened.close()


def test_a_database_from_a_later_release_is_left_alone(service):
    with service.database.write() as tx:
        tx.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(MammetryError, match="later release"):
        migrate(service.database)


def test_a_full_database_is_an_outage_and_acknowledges_nothing(service):
    with service.database.read() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")  # SQLite takes it to mean "no more"
    with pytest.raises(Unavailable, match="full"):
        send(service, submitted_by="x" * 10**6)


def test_a_full_disk_is_an_outage_and_leaves_no_draft(service, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Unavailable, match="No space"):
        send(service)
    assert not any(path.is_file() for path in service.store.root.rglob("*"))


def test_the_store_keeps_lists_and_removes(any_service):
    store, large = any_service.store, os.urandom(17 * 2**20)
    for key, content in {"jobs/a/empty": b"", "jobs/a/b/large": io.BytesIO(large), "jobs/ab/c": b"c"}.items():
        store.put(key, content)
    assert store.keys("jobs/a") == ["jobs/a/b/large", "jobs/a/empty"]
    assert (store.read("jobs/a/empty"), store.read("jobs/a/b/large") == large) == (b"", True)
    for _ in range(2):
        store.remove("jobs/a")
    assert stored(any_service) == ["jobs/ab/c"]
    with pytest.raises(NotFound):
        store.open("jobs/a/empty")


def test_only_its_owner_can_read_the_embedded_data(service):
    paths = [service.settings.data, service.store.root, service.settings.data / "mammetry.db"]
    assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0]


def test_check_names_what_is_down_and_no_password(tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    settings = Settings(
        data=tmp_path,
        database_url=f"postgresql://me:hunter2@{nowhere}/db?sslmode=disable",
        broker_url=f"redis://:hunter2@{nowhere}",
        s3_endpoint=f"http://{nowhere}",
        s3_access_key="me",
        s3_secret_key="hunter2",
    )
    with Service(settings) as service:
        faults = service.check()
    assert [name for name, fault in faults.items() if "unavailable" in fault] == [
        "database",
        "store",
        "broker",
    ]
    assert "hunter2" not in f"{faults} {settings}"


def test_a_wrong_password_is_told_apart_from_silence(cluster_env, postgres_server, tmp_path):
    url = cluster_env["MAMMETRY_DATABASE_URL"].replace(postgres_server.password, "wrong")
    with Service(settings_from(cluster_env, data=tmp_path, database_url=url)) as service:
        assert "password authentication failed" in service.check()["database"]


@pytest.mark.parametrize(
    ("name", "value"),
    [("LEASE_SECONDS", "soon"), ("DATABASE_URL", "mysql://a:hunter2@b/c"), ("S3_ENDPOINT", "minio:9000")],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"MAMMETRY_{name}", value)
    with pytest.raises(InvalidRequest, match=f"MAMMETRY_{name}") as refusal:
        Settings.load()
    assert "hunter2" not in refusal.value.message


def test_every_setting_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    of_the_client = {"URL"}
    declared = {name.upper() for name in Settings.model_fields} | of_the_client
    assert set(re.findall(r"MAMMETRY_(\w+)", manual)) == declared


def test_a_transaction_that_raises_writes_nothing_and_a_snapshot_sees_one_moment(any_service):
    def discard_then_fail():
        with any_service.database.write() as tx:
            trash.discard(tx, "jobs/a")
            raise KeyError

    with pytest.raises(KeyError):
        discard_then_fail()
    with any_service.database.snapshot() as moment:
        assert moment.execute(sa.select(tables.trash)).all() == []
        send(any_service)
        assert moment.execute(sa.select(tables.jobs)).all() == []


def test_a_path_in_the_s3_endpoint_is_not_ignored():
    with pytest.raises(InvalidRequest, match="MAMMETRY_S3_BUCKET"):
        Settings.load(s3_endpoint="http://127.0.0.1:9000/films", s3_access_key="a", s3_secret_key="b")
