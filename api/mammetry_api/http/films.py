"""Routes for original films, which may name a patient."""

from flask import Response

from mammetry.records import Record
from mammetry_api.http.context import audit, service
from mammetry_api.http.files import ONE_FILE, one_file, send_bytes
from mammetry_api.http.jobs import JobPath
from mammetry_api.http.routing import Params, Routes
from mammetry_workers import jobs
from mammetry_workers.access import Role

routes = Routes("films", "Original films")


class FilmPath(Params):
    id: str
    """A film's id, which is the `film` of its jobs."""


class StoredFilm(Record):
    id: str


@routes.post("/v1/films", Role.PHYSICIST, {201: StoredFilm}, accepts=ONE_FILE)
def store() -> tuple[StoredFilm, int]:
    """Store a film without analysing it, to name later as `film`, `in` or `mask`.

    It is removed if no job has used it within a day.
    """
    film_id = jobs.stage_film(service(), jobs.Upload(one_file()))
    audit("film.send", film_id)
    return StoredFilm(id=film_id), 201


@routes.get("/v1/films/<id>", Role.PHYSICIST, {200: "application/octet-stream"})
def original(path: FilmPath) -> Response:
    """Fetch a film exactly as it was sent."""
    return _send(path.id)


@routes.get("/v1/jobs/<id>/film", Role.PHYSICIST, {200: "application/octet-stream"})
def original_of_job(path: JobPath) -> Response:
    """Fetch a job's film exactly as it was sent."""
    return _send(jobs.get(service(), path.id).film)


@routes.delete("/v1/films/<id>", Role.PHYSICIST, {204: None})
def purge(path: FilmPath) -> tuple[str, int]:
    """Delete a film and every job that uses it, as for a patient's image that was sent by mistake."""
    job_ids = jobs.purge(service(), path.id)
    audit("film.delete", path.id)
    for job_id in job_ids:
        audit("job.delete", job_id, f"with film {path.id}")
    return "", 204


def _send(film_id: str) -> Response:
    content = jobs.open_film(service(), film_id)
    audit("film.read", film_id)
    return send_bytes(content, film_id, download=True)
