"""Who may do what: users, tokens, sessions, roles and the audit log."""

from mammetry_workers.access.errors import Forbidden, NotSignedIn, Throttled
from mammetry_workers.access.roles import Caller, Role
from mammetry_workers.access.tokens import first_token

__all__ = ["Caller", "Forbidden", "NotSignedIn", "Role", "Throttled", "first_token"]
