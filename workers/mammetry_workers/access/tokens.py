"""Bearer tokens for programs. Each is 256 random bits, so a fast hash is enough to keep it by."""

import hashlib
import secrets
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, case, insert, or_, select, update

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry_workers.access import audit
from mammetry_workers.access.errors import NotSignedIn
from mammetry_workers.access.roles import Caller, Role, checked_name
from mammetry_workers.access.tables import tokens, users
from mammetry_workers.database import lock, now
from mammetry_workers.service import Service

_CONFIGURED = Caller(name="token:MAMMETRY_TOKEN", role=Role.ADMIN)
_LIVE = tokens.c.revoked_at.is_(None) & or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > now())


class Token(Record):
    name: str
    role: Role
    state: Literal["live", "expired", "revoked"]
    created_at: datetime
    expires_at: datetime | None


def create(service: Service, name: str, role: Role, *, by: str, days: int | None = None) -> str:
    """Make a token and return its secret, which cannot be had again."""
    name = checked_name(name)
    with service.database.write() as tx:
        lock(tx, "tokens")
        if tx.execute(select(tokens.c.name).where(_LIVE, tokens.c.name == name)).first():
            raise InvalidRequest("token_exists", f"A token is already named {name}. Revoke it first.")
        return _insert(tx, name, role, by, days)


def first_token(service: Service) -> str | None:
    """Make an administrator's token if the service has no administrator at all, and return its secret."""
    if _configured_digest(service):
        return None
    with service.database.write() as tx:
        lock(tx, "tokens")
        administrators = select(users.c.name).where(users.c.role == Role.ADMIN)
        live = select(tokens.c.name).where(_LIVE, tokens.c.role == Role.ADMIN)
        if tx.execute(administrators.union(live)).first():
            return None
        return _insert(tx, "first", Role.ADMIN, "serve", None)


def revoke(service: Service, name: str, *, by: str) -> None:
    name = checked_name(name)
    with service.database.write() as tx:
        if not tx.execute(
            update(tokens).where(_LIVE, tokens.c.name == name).values(revoked_at=now())
        ).rowcount:
            raise InvalidRequest("unknown_token", f"No live token is named {name}.")
        audit.record_in(tx, by, "token.revoke", name)


def listing(service: Service) -> list[Token]:
    state = case((_LIVE, "live"), (tokens.c.revoked_at.is_(None), "expired"), else_="revoked").label("state")
    query = select(*tokens.c["name", "role", "created_at", "expires_at"], state).order_by(tokens.c.created_at)
    with service.database.read() as connection:
        return [Token(**row) for row in connection.execute(query).mappings()]


def authenticate(service: Service, secret: str) -> Caller:
    if (caller := holder(service, digest(secret))) is None:
        raise NotSignedIn("invalid_token", "The token is wrong, expired or revoked.")
    return caller


def holder(service: Service, token_digest: str) -> Caller | None:
    if secrets.compare_digest(token_digest, _configured_digest(service)):
        return _CONFIGURED
    with service.database.read() as connection:
        row = connection.execute(select(tokens).where(_LIVE, tokens.c.digest == token_digest)).first()
    return None if row is None else Caller(name=f"token:{row.name}", role=row.role)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.strip().encode()).hexdigest()


def _configured_digest(service: Service) -> str:
    """The digest of MAMMETRY_TOKEN. If that is unset or blank, a string that equals no digest."""
    secret = service.settings.token.get_secret_value().strip() if service.settings.token else ""
    return digest(secret) if secret else ""


def _insert(tx: Connection, name: str, role: Role, by: str, days: int | None) -> str:
    secret = f"mmt_{secrets.token_hex(32)}"
    expiry = None if days is None else now(days * 86400)
    tx.execute(
        insert(tokens).values(
            digest=digest(secret), name=name, role=role, created_at=now(), expires_at=expiry
        )
    )
    audit.record_in(tx, by, "token.create", name, role)
    return secret
