"""Named people, who sign in to the web app with a password."""

from datetime import datetime

from sqlalchemy import Connection, Delete, Update, delete, select, update

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry_workers.access import audit, passwords, throttle
from mammetry_workers.access.roles import Role, checked_name
from mammetry_workers.access.tables import sessions, users
from mammetry_workers.database import now, upsert
from mammetry_workers.service import Service


class User(Record):
    name: str
    role: Role
    created_at: datetime


def add(service: Service, name: str, password: str, role: Role, *, by: str) -> None:
    name = checked_name(name)
    row = {"name": name, "role": role, "password_hash": passwords.hashed(password), "created_at": now()}
    with service.database.write() as tx:
        if not tx.execute(
            upsert(tx, users).values(row).on_conflict_do_nothing().returning(users.c.name)
        ).all():
            raise InvalidRequest("user_exists", f"A user is already named {name}.")
        audit.record_in(tx, by, "user.add", name, role)


def set_password(service: Service, name: str, password: str, *, by: str) -> None:
    """Change a password. This signs the user out everywhere, and lifts any wait after wrong passwords."""
    name, password_hash = checked_name(name), passwords.hashed(password)
    with service.database.write() as tx:
        _change(tx, name, update(users).values(password_hash=password_hash))
        tx.execute(delete(sessions).where(sessions.c.user_name == name))
        throttle.forgive(tx, name)
        audit.record_in(tx, by, "user.set_password", name)


def set_role(service: Service, name: str, role: Role, *, by: str) -> None:
    name = checked_name(name)
    with service.database.write() as tx:
        _change(tx, name, update(users).values(role=role))
        audit.record_in(tx, by, "user.set_role", name, role)


def remove(service: Service, name: str, *, by: str) -> None:
    name = checked_name(name)
    with service.database.write() as tx:
        tx.execute(delete(sessions).where(sessions.c.user_name == name))
        _change(tx, name, delete(users))
        audit.record_in(tx, by, "user.remove", name)


def listing(service: Service) -> list[User]:
    query = select(*users.c["name", "role", "created_at"]).order_by(users.c.name)
    with service.database.read() as connection:
        return [User(**row) for row in connection.execute(query).mappings()]


def _change(tx: Connection, name: str, statement: Update | Delete) -> None:
    if not tx.execute(statement.where(users.c.name == name)).rowcount:
        raise InvalidRequest("unknown_user", f"No user is named {name}.")
