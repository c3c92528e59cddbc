"""Browser sessions. They live in the database, so that signing out or removing a user ends them at once."""

import secrets

from sqlalchemy import Connection, delete, insert, select

from mammetry_workers.access import audit, passwords, throttle, tokens
from mammetry_workers.access.errors import NotSignedIn
from mammetry_workers.access.roles import Caller, folded, is_name
from mammetry_workers.access.tables import sessions, signing_keys, users
from mammetry_workers.database import now, upsert
from mammetry_workers.service import Service

LIFETIME_SECONDS = 12 * 3600


def begin(service: Service, name: str, password: str, address: str) -> str:
    """Check a user's password, and return the key of a new session."""
    name = folded(name) if is_name(name) else ""
    with service.database.write() as tx:
        throttle.admit(tx, name, address)
        password_hash = tx.scalar(select(users.c.password_hash).where(users.c.name == name))
    right = passwords.matches(password_hash, password)
    with service.database.write() as tx:
        unchanged = select(users).where(users.c.name == name, users.c.password_hash == password_hash)
        if right and tx.execute(unchanged.with_for_update()).first():
            throttle.forgive(tx, name, address)
            return _insert(tx, name, address, user_name=name)
        audit.record_in(tx, "anonymous", "session.refuse", name if password_hash else "", address=address)
    raise NotSignedIn("wrong_password", "The name or password is wrong.")


def begin_with_token(service: Service, secret: str, address: str) -> str:
    """Return the key of a new session, which ends if the token is revoked."""
    caller = tokens.authenticate(service, secret)
    with service.database.write() as tx:
        return _insert(tx, caller.name, address, token_digest=tokens.digest(secret))


def holder(service: Service, key: str) -> Caller | None:
    query = (
        select(users.c.name, users.c.role, sessions.c.token_digest)
        .select_from(sessions.outerjoin(users))
        .where(sessions.c.digest == tokens.digest(key), sessions.c.expires_at > now())
    )
    with service.database.read() as connection:
        row = connection.execute(query).first()
    if row is None:
        return None
    return (
        tokens.holder(service, row.token_digest) if row.token_digest else Caller(name=row.name, role=row.role)
    )


def end(service: Service, key: str) -> None:
    with service.database.write() as tx:
        tx.execute(delete(sessions).where(sessions.c.digest == tokens.digest(key)))


def cookie_key(service: Service) -> str:
    """The key that signs cookies and CSRF tokens. It is made once, and all servers share it."""
    with service.database.write() as tx:
        new = upsert(tx, signing_keys).values(purpose="cookies", key=secrets.token_hex(32))
        tx.execute(new.on_conflict_do_nothing())
        return str(tx.scalar(select(signing_keys.c.key).where(signing_keys.c.purpose == "cookies")))


def _insert(tx: Connection, actor: str, address: str, **stands_for: str) -> str:
    key = secrets.token_hex(32)
    tx.execute(delete(sessions).where(sessions.c.expires_at <= now()))
    tx.execute(
        insert(sessions).values(digest=tokens.digest(key), expires_at=now(LIFETIME_SECONDS), **stands_for)
    )
    audit.record_in(tx, actor, "session.begin", actor, address=address)
    return key
