"""Fixtures for a conftest.py to import. Each server is started once, by the first test that needs it."""

import pytest

from mammetry_workers.service import Service
from mammetry_workers.settings import Settings
from tests.support.servers import Minio, Postgres, Redis

__all__ = ["any_service", "cluster_env", "minio_server", "postgres_server", "redis_server", "service"]


def settings_from(env, **more):
    """The Settings that these MAMMETRY_* variables give."""
    return Settings(**{name.removeprefix("MAMMETRY_").lower(): value for name, value in env.items()} | more)


@pytest.fixture(scope="session")
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def minio_server():
    with Minio() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def cluster_env(redis_server, minio_server, postgres_server):
    return redis_server.fresh() | minio_server.fresh() | postgres_server.fresh()


@pytest.fixture
def service(tmp_path):
    """On SQLite and a folder, with no workers: ``drain`` runs its jobs."""
    with Service.open(Settings(data=tmp_path / "service")) as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def any_service(request, tmp_path):
    """The same, and then on PostgreSQL and MinIO."""
    env = {}
    if request.param == "postgresql":
        env = (
            request.getfixturevalue("postgres_server").fresh()
            | request.getfixturevalue("minio_server").fresh()
        )
    with Service.open(settings_from(env, data=tmp_path / "service")) as opened:
        yield opened
