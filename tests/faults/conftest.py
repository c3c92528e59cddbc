import pytest

from tests.support.fixtures import *  # noqa: F403
from tests.support.stack import Gate


@pytest.fixture
def gate(tmp_path):
    closed = Gate(tmp_path)
    yield closed
    closed.open()
