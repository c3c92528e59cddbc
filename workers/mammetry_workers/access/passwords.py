"""Password hashes: Argon2id, with the library's parameters."""

import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from mammetry.errors import InvalidRequest

SHORTEST, LONGEST = 12, 1024

_hasher = PasswordHasher()
_turns = threading.Semaphore(2)  # each check takes 64 MB


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InvalidRequest("invalid_password", f"A password has {SHORTEST} to {LONGEST} characters.")
    return _hasher.hash(unicodedata.normalize("NFKC", password))


def matches(password_hash: str | None, password: str) -> bool:
    """Check a password. With no hash it takes as long, so that timing does not tell which users exist."""
    with _turns:
        try:
            return _hasher.verify(password_hash or _decoy(), unicodedata.normalize("NFKC", password))
        except VerifyMismatchError:
            return False


@cache
def _decoy() -> str:
    return hashed(secrets.token_hex())
