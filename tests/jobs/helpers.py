import sqlalchemy as sa

from mammetry.search import MatchOptions
from mammetry_workers import jobs
from mammetry_workers.database import now
from mammetry_workers.jobs import trash
from mammetry_workers.jobs.tables import trash as trash_table
from tests.support.stack import SEARCH, small_film


def search(**options):
    return jobs.MatchRequest(options=MatchOptions(**SEARCH | options))


def send(service, film=0, request=None, **how):
    """Submit a search of these bytes, or of the small film with this seed."""
    content = small_film(film) if isinstance(film, int) else film
    return jobs.submit(service, jobs.Upload(content), request or search(), **how).job


def backdate(service, table, *columns, seconds=1):
    with service.database.write() as tx:
        tx.execute(sa.update(table).values(dict.fromkeys(columns, now(-seconds))))


def rows(service, table):
    with service.database.read() as connection:
        return connection.execute(sa.select(table)).all()


def stored(service):
    return [key for prefix in ("films", "jobs", "scratch") for key in service.store.keys(prefix)]


def empty_trash(service):
    backdate(service, trash_table, "due_at")
    trash.empty(service)
