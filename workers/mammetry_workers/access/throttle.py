"""A limit on guessing passwords. It is kept in the database, so that it holds across servers and restarts."""

from sqlalchemy import Connection, delete, insert, select

from mammetry_workers.access.errors import Throttled
from mammetry_workers.access.roles import folded
from mammetry_workers.access.tables import sign_in_attempts as attempts
from mammetry_workers.access.tokens import digest
from mammetry_workers.database import lock, now

WINDOW_SECONDS = 15 * 60

# The tightest limit is on a name from one address, so that a guesser does not lock the real user out.
PER_NAME_AND_ADDRESS, PER_ADDRESS, PER_NAME = 5, 50, 50


def admit(tx: Connection, name: str, address: str) -> None:
    """Count an attempt before its password is checked, so that simultaneous guesses are counted too.

    Names are kept as digests, because people sometimes type their password there.
    """
    name_digest = digest(folded(name))
    lock(tx, "sign-in")
    tx.execute(delete(attempts).where(attempts.c.at < now(-WINDOW_SECONDS)))
    same_name, same_address = attempts.c.name_digest == name_digest, attempts.c.address == address
    recent = tx.execute(select(same_name, same_address).where(same_name | same_address)).all()
    if (
        sum(all(row) for row in recent) >= PER_NAME_AND_ADDRESS
        or sum(row[0] for row in recent) >= PER_NAME
        or sum(row[1] for row in recent) >= PER_ADDRESS
    ):
        raise Throttled(
            "too_many_attempts", f"Too many wrong passwords. Try again in {WINDOW_SECONDS // 60} minutes."
        )
    tx.execute(insert(attempts).values(name_digest=name_digest, address=address, at=now()))


def forgive(tx: Connection, name: str, address: str | None = None) -> None:
    """Forget the attempts on a name, from one address or from all."""
    statement = delete(attempts).where(attempts.c.name_digest == digest(folded(name)))
    tx.execute(statement if address is None else statement.where(attempts.c.address == address))
