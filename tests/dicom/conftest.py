from tests.support.fixtures import service
from tests.support.web import site

__all__ = ["service", "site"]
