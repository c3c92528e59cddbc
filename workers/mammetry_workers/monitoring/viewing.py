"""Stored films for the viewer. The last few stay decoded, as one screen asks for dozens of pictures."""

import threading
from functools import lru_cache

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from mammetry.films import read_film
from mammetry.phantoms.result import Score
from mammetry.reports.viewing import TILE, FilmView, close_up_png
from mammetry_workers import jobs
from mammetry_workers.errors import NotFound
from mammetry_workers.jobs.films import no_such_film
from mammetry_workers.jobs.tables import films
from mammetry_workers.monitoring import review
from mammetry_workers.service import Service

_decoding = threading.Lock()


def scored_film(service: Service, job_id: str) -> str:
    """The id of a job's film, if the job found a phantom on it."""
    review.point_of(service, job_id)
    return jobs.get(service, job_id).film


def view(service: Service, film_id: str) -> FilmView:
    with service.database.read() as connection:
        if connection.scalar(sa.select(films.c.id).where(films.c.id == film_id)) is None:
            raise no_such_film()
    with _decoding:
        return _decoded(service, film_id)


def describe(service: Service, film_id: str, job_id: str | None = None) -> dict[str, object]:
    shown = view(service, film_id)
    return {
        "width": shown.width,
        "height": shown.height,
        "pixel_size": shown.film.pixel_size,
        "tile": TILE,
        "levels": shown.levels,
        "window": shown.phantom_window(_score(service, job_id)) if job_id else shown.window(),
    }


def close_up(service: Service, job_id: str, kind: str, group: str, like: str) -> bytes:
    """A group's picture, windowed as the same group of the job ``like`` is."""
    return close_up_png(_close_up(service, job_id, kind, group), _close_up(service, like, kind, group))


def _close_up(service: Service, job_id: str, kind: str, name: str) -> NDArray[np.float32]:
    shown, score = view(service, scored_film(service, job_id)), _score(service, job_id)
    try:
        group = score.group(kind, name)
    except KeyError:
        raise NotFound("group_not_found", "The film has no such group.") from None
    return shown.close_up(score, group)


@lru_cache(maxsize=4)
def _decoded(service: Service, film_id: str) -> FilmView:
    with jobs.open_film(service, film_id) as stream:
        return FilmView(read_film(stream))


@lru_cache(maxsize=16)
def _score(service: Service, job_id: str) -> Score:
    return review.score_of(service, job_id)
