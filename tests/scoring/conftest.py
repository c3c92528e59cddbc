import pytest

from tests.scoring.sites import site


@pytest.fixture(scope="session")
def ours():
    return site()


@pytest.fixture(scope="session")
def usual(ours):
    return ours.score()
