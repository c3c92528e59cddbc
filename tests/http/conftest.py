from tests.support.fixtures import *  # noqa: F403
from tests.support.web import site  # noqa: F401
