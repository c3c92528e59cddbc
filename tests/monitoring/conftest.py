import pytest

from tests.support.fixtures import *  # noqa: F403
from tests.support.monitoring import Desk, no_flat_plots  # noqa: F401
from tests.support.web import Site, site  # noqa: F401


@pytest.fixture
def desk(site):  # noqa: F811
    return Desk(site)


@pytest.fixture
def any_desk(any_service):
    """On SQLite, and then on PostgreSQL and MinIO."""
    return Desk(Site(any_service))
