"""Films in the store. The same film is kept once, for as long as any job uses it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import BinaryIO

import sqlalchemy as sa

from mammetry_workers.database import lock, new_id, now
from mammetry_workers.dicom.identity import same_film
from mammetry_workers.errors import NotFound
from mammetry_workers.jobs import trash
from mammetry_workers.jobs.tables import films, job_films
from mammetry_workers.jobs.uploads import Upload, store_upload
from mammetry_workers.service import Service

STAGED_SECONDS = 24 * 3600
_STORING_SECONDS = 3600
_MOST_COMPARED = 4
"""A sender that gives every film the same UID must not make each one slower than the last."""


@dataclass(frozen=True)
class KnownFilm:
    id: str
    uid_reused: bool


def stage_film(service: Service, upload: Upload) -> str:
    """Store a film for jobs to come, and give its id. It is removed if none has used it within a day."""
    with admitting(service, [upload]) as (tx, [film]):
        unused = (films.c.id == film.id) & films.c.staged_until.is_not(None)
        tx.execute(sa.update(films).where(unused).values(staged_until=now(STAGED_SECONDS)))
        return film.id


def open_film(service: Service, film_id: str) -> BinaryIO:
    with service.database.read() as connection:
        if connection.scalar(sa.select(films.c.id).where(films.c.id == film_id)) is None:
            raise no_such_film()
    return service.store.open(film_key(film_id))


def film_folder(film_id: str) -> str:
    return f"films/{film_id[:2]}/{film_id}"


def film_key(film_id: str) -> str:
    return f"{film_folder(film_id)}/original"


def no_such_film() -> NotFound:
    return NotFound("film_not_found", "There is no such film.")


@contextmanager
def admitting(
    service: Service, given: Sequence[Upload | str]
) -> Iterator[tuple[sa.Connection, list[KnownFilm]]]:
    """Store the uploads, then yield a transaction in which every film has its row, locked.

    Each upload is marked as trash before it is written, and reprieved in that transaction. So whenever this
    process dies, no film is left in the store without a row.
    """
    ids = {place: new_id() for place, film in enumerate(given) if isinstance(film, Upload)}
    if ids:
        with service.database.write() as tx:
            for film_id in ids.values():
                trash.discard(tx, film_folder(film_id), _STORING_SECONDS)
    arrived = [
        _Arrival(service, ids[place], film) if isinstance(film, Upload) else film
        for place, film in enumerate(given)
    ]
    with service.database.write() as tx:
        known = [film.admit(tx) if isinstance(film, _Arrival) else lock_film(tx, film) for film in arrived]
        yield tx, known
    repeats = set(ids.values()) - {film.id for film in known}
    trash.remove_now(service, *map(film_folder, repeats))


def lock_film(tx: sa.Connection, film_id: str) -> KnownFilm:
    row = tx.execute(sa.select(films).where(films.c.id == film_id).with_for_update()).first()
    if row is None:
        raise no_such_film()
    return KnownFilm(row.id, row.uid_reused)


def forget_unused(tx: sa.Connection, film_ids: Sequence[str]) -> list[str]:
    """Drop those of these films that no job uses, and give their folders."""
    used = sa.exists().where(job_films.c.film_id == films.c.id)
    gone = tx.scalars(sa.delete(films).where(films.c.id.in_(film_ids), ~used).returning(films.c.id)).all()
    for film_id in gone:
        trash.discard(tx, film_folder(film_id))
    return [film_folder(film_id) for film_id in gone]


class _Arrival:
    """An upload that is in the store, but has no row yet."""

    def __init__(self, service: Service, film_id: str, upload: Upload) -> None:
        self._service, self._id = service, film_id
        self._stored = store_upload(service, film_key(film_id), upload)
        self._compared: dict[str, bool] = {}
        if self._stored.instance_key:  # any decoding is done now, while no lock is held
            with service.database.read() as connection:
                namesakes = connection.execute(self._namesakes()).all()
            any(self._is(row.id, row.sha256) for row in namesakes)

    def admit(self, tx: sa.Connection) -> KnownFilm:
        lock(tx, self._stored.instance_key or self._stored.sha256)
        namesakes = tx.execute(self._namesakes().with_for_update()).all()
        for row in namesakes:
            if self._is(row.id, row.sha256):
                return KnownFilm(row.id, row.uid_reused)
        trash.reprieve(tx, film_folder(self._id))
        tx.execute(
            sa.insert(films).values(created_at=now(), staged_until=now(STAGED_SECONDS)),
            {"id": self._id, "uid_reused": bool(namesakes), **asdict(self._stored)},
        )
        return KnownFilm(self._id, bool(namesakes))

    def _namesakes(self) -> sa.Select[str, str, bool]:
        """The film with the same bytes, then the latest ones with the same UID."""
        identical, key = films.c.sha256 == self._stored.sha256, self._stored.instance_key
        return (
            sa.select(films.c.id, films.c.sha256, films.c.uid_reused)
            .where(identical | (films.c.instance_key == key) if key else identical)
            .order_by(identical.desc(), films.c.created_at.desc())
            .limit(_MOST_COMPARED)
        )

    def _is(self, other_id: str, sha256: str) -> bool:
        if sha256 != self._stored.sha256 and other_id not in self._compared:
            store, self._compared[other_id] = self._service.store, False
            with (
                suppress(NotFound),
                store.open(film_key(self._id)) as one,
                store.open(film_key(other_id)) as other,
            ):
                self._compared[other_id] = same_film(one, other)
        return self._compared.get(other_id, True)
