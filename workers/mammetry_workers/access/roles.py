"""Roles, and the callers that have them."""

import re
import unicodedata
from enum import StrEnum

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry_workers.access.errors import Forbidden


class Role(StrEnum):
    """Sending and reading are separate. A physicist does both and more, and an administrator everything."""

    SUBMIT = "submit"
    READ = "read"
    PHYSICIST = "physicist"
    ADMIN = "admin"


_COVERS = {
    Role.SUBMIT: {Role.SUBMIT},
    Role.READ: {Role.READ},
    Role.PHYSICIST: {Role.SUBMIT, Role.READ, Role.PHYSICIST},
    Role.ADMIN: set(Role),
}


class Caller(Record):
    """A user, by name, or a token, as ``token:NAME``."""

    name: str
    role: Role

    def may(self, *roles: Role) -> bool:
        """Whether the caller may do what any one of these roles may."""
        return not _COVERS[self.role].isdisjoint(roles)

    def require(self, *roles: Role) -> None:
        if not self.may(*roles):
            enough = " or ".join(role for role in Role if not _COVERS[role].isdisjoint(roles))
            raise Forbidden("role_too_weak", f"This needs the role {enough}. Yours is {self.role}.")


def folded(name: str) -> str:
    """The one spelling under which a name is kept, so that letter case makes no difference."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def is_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w .@'-]{0,63}", folded(name)) is not None


def checked_name(name: str) -> str:
    if not is_name(name):
        raise InvalidRequest(
            "invalid_name",
            "A name starts with a letter or digit, and has up to 64 letters, digits, spaces and _ . @ ' -",
        )
    return folded(name)
