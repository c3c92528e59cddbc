"""Routes that take films and make jobs of them."""

from pydantic import Field

from mammetry.errors import InvalidRequest
from mammetry.records import Record
from mammetry_api.http.context import audit, caller, service
from mammetry_api.http.files import ONE_FILE, SEVERAL, body_files, one_file
from mammetry_api.http.jobs import Accepted, accepted
from mammetry_api.http.options import AnalysisOptions
from mammetry_api.http.routing import Routes, form
from mammetry_workers import jobs
from mammetry_workers.access import Role

routes = Routes("submit", "Sending films")


class _Sending(AnalysisOptions):
    search_in: list[str] = Field(default_factory=list, alias="in")
    """The ids of stored films to search, in place of the film that has the examples."""
    mask: str | None = None
    """The id of a stored image that is non-zero where the search should look."""


class OneFilm(_Sending):
    film: str | None = None
    """The id of a stored film, in place of an upload."""


class SeveralFilms(_Sending):
    film: list[str] = Field(default_factory=list, max_length=1000)
    """The ids of stored films, which come before any uploads."""


class Batch(Record):
    items: list[jobs.Job] = Field(description="A job for each film, in the order sent.")


@routes.post("/v1/jobs", Role.SUBMIT, {202: jobs.Job}, accepts=ONE_FILE)
def submit(query: OneFilm) -> Accepted:
    """Send a film to be scored or searched.

    The film is the raw body, whatever its Content-Type, or the one file of a form. 202 means that it is
    stored durably. Sending the same film with the same options again gives the same job.
    """
    request = query.request()
    if query.film is not None and body_files():
        raise InvalidRequest("several_files", "Send a film or name a stored one, but not both.")
    return accepted(_submit(jobs.Upload(one_file()) if query.film is None else query.film, request, query))


@routes.post("/v1/batches", Role.SUBMIT, {202: Batch}, accepts=form(films=SEVERAL))
def submit_batch(query: SeveralFilms) -> tuple[Batch, int]:
    """Send several films with the same options.

    Each gets a job of its own, so one that is rejected does not stop the rest. After an error, send the
    whole batch again: films that were already taken keep their jobs.
    """
    request = query.request()
    films: list[jobs.Upload | str] = [*query.film, *map(jobs.Upload, body_files())]
    if not films:
        raise InvalidRequest("no_films", "Send the films as the files of a form.")
    return Batch(items=[_submit(film, request, query) for film in films]), 202


def _submit(film: jobs.Upload | str, request: jobs.Request, query: _Sending) -> jobs.Job:
    if isinstance(film, str) or query.search_in or query.mask is not None:
        caller().require(Role.READ)  # the result tells of films that someone else may have sent
    job = jobs.submit(
        service(), film, request, others=query.search_in, mask=query.mask, submitted_by=caller().name
    ).job
    audit("job.send", job.id, f"film {job.film}")
    return job
