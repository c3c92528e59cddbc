"""A typed client for the HTTP API."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from mammetry.errors import FilmRejected, InvalidRequest, MammetryError

__all__ = ["Client", "Job", "RequestRefused", "ServiceError"]

DEFAULT_URL = "http://127.0.0.1:8000"

File = str | os.PathLike[str] | bytes
"""A path, or a file's content. Its name is never sent."""


class Job(BaseModel, frozen=True, extra="allow"):
    """A job, as the service last described it. Fields that are not declared here are kept too."""

    id: str
    analysis: str
    state: Literal["queued", "running", "succeeded", "rejected", "failed", "cancelled"]
    progress: float
    film: str
    phantom: str | None
    verdict: str | None
    summary: dict[str, Any]
    error: dict[str, str] | None
    files: list[str]
    created_at: datetime
    finished_at: datetime | None

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class ServiceError(MammetryError):
    """The service could not do what was asked. ``status`` is the HTTP status, or 0 if it never answered."""

    status = 0


class RequestRefused(ServiceError, InvalidRequest):
    """The request is at fault, so asking again would not help."""


class Client:
    """One service. The URL and token default to MAMMETRY_URL and MAMMETRY_TOKEN.

    While the service is unavailable or restarting, a request is repeated for up to ``patience`` seconds.
    Threads may share a client.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 120,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("MAMMETRY_URL") or DEFAULT_URL
        token = (token or os.environ.get("MAMMETRY_TOKEN", "")).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InvalidRequest("no_token", "Set MAMMETRY_TOKEN to a token of the service.")
        if not url.lower().startswith(("http://", "https://")):
            raise InvalidRequest("invalid_url", f"The service's URL should be like {DEFAULT_URL}.")
        try:
            self._http = httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"},
                timeout=httpx.Timeout(120, connect=10),
                transport=transport,
            )
        except httpx.InvalidURL as error:
            raise InvalidRequest("invalid_url", f"The service's URL is wrong: {error}.") from None
        self._patience = patience
        self._reached = False

    def submit(self, film: File, **options: object) -> Job:
        """Send a film. The options are the library's: ``phantom="qc"``, or ``at=[(570, 872)]`` to search.

        ``search_in`` and ``mask`` take ids from ``store``. Raises FilmRejected if the file cannot be opened,
        is empty or is too large. Any other fault of the film shows on its job.
        """
        return _job(self._request("POST", "/v1/jobs", options, body=film))

    def store(self, film: File) -> str:
        """Store a film without analysing it, and return its id."""
        return str(self._request("POST", "/v1/films", body=film).json()["id"])

    def job(self, job_id: str, *, wait: float = 0) -> Job:
        """A job as it is now, or as soon as it finishes within ``wait`` seconds."""
        response = self._request("GET", _path(job_id), {"wait": wait})
        time.sleep(min(wait, _retry_after(response)))
        return _job(response)

    def wait(
        self, job_id: str, *, timeout: float | None = None, progress: Callable[[Job], object] | None = None
    ) -> Job:
        """A job once it has finished, whether well or not. Raises TimeoutError after ``timeout`` seconds."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            job = self.job(job_id, wait=max(0, min(1 if progress else 30, deadline - time.monotonic())))
            if progress:
                progress(job)
            if job.finished:
                return job
            if time.monotonic() >= deadline:
                raise TimeoutError(f"Job {job_id} is still {job.state}.")

    def jobs(self, **filters: object) -> Iterator[Job]:
        """Every job that passes the filters, such as ``state="failed"``, newest first."""
        cursor = None
        while True:
            page = self._request("GET", "/v1/jobs", {"limit": 200, **filters, "cursor": cursor}).json()
            yield from (Job.model_validate(item) for item in page["items"])
            if (cursor := page["next"]) is None:
                return

    def result(self, job_id: str) -> dict[str, Any]:
        """The object that the command line prints with ``--json``."""
        return dict(self._request("GET", _path(job_id, "result")).json())

    def file(self, job_id: str, name: str) -> bytes:
        return self._request("GET", _path(job_id, "files", name)).content

    def film(self, job_id: str) -> bytes:
        """A job's film, exactly as it was sent."""
        return self._request("GET", _path(job_id, "film")).content

    def cancel(self, job_id: str) -> Job:
        return _job(self._request("POST", _path(job_id, "cancel")))

    def retry(self, job_id: str) -> Job:
        return _job(self._request("POST", _path(job_id, "retry")))

    def reanalyse(self, job_id: str, **options: object) -> Job:
        """A new job on the same films, with the old job's options unless others are given."""
        return _job(self._request("POST", _path(job_id, "reanalyse"), options))

    def delete(self, job_id: str) -> None:
        self._request("DELETE", _path(job_id))

    def enrol(self, name: str, films: Sequence[File], regions: File, **options: object) -> Job:
        """Start to enrol a phantom from its films and a CSV of clicks. Options: ``kind``, ``pixel_size``."""
        parts = [*(("films", film) for film in films), ("regions", regions)]
        return _job(self._request("POST", "/v1/phantoms", {"name": name, **options}, form=parts))

    def add_phantom(self, name: str, phantom: File) -> int:
        """Add the folder that ``mammetry enrol`` wrote, or its phantom.json, and return its version."""
        if not isinstance(phantom, bytes) and Path(phantom).is_dir():
            phantom = Path(phantom, "phantom.json")
        return int(
            self._request("PUT", f"/v1/phantoms/{quote(name, safe='')}", body=phantom).json()["version"]
        )

    def phantoms(self) -> dict[str, int]:
        """The newest version of each enrolled phantom, by name."""
        return {
            each["name"]: each["version"] for each in self._request("GET", "/v1/phantoms").json()["items"]
        }

    def get(self, path: str, **options: object) -> httpx.Response:
        """Any other route of the API, such as ``/v1/series``."""
        return self._request("GET", path, options)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(
        self,
        method: str,
        path: str,
        options: Mapping[str, object] | None = None,
        *,
        body: File | None = None,
        form: Sequence[tuple[str, File]] = (),
    ) -> httpx.Response:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                with ExitStack() as files:
                    response = self._http.request(
                        method,
                        path,
                        params=_query(options or {}),
                        content=None if body is None else _open(body, files),
                        files=[(field, ("upload", _open(file, files))) for field, file in form] or None,
                    )
            except httpx.TransportError as fault:
                error: MammetryError = ServiceError(
                    "unreachable", f"No answer from {self._http.base_url.netloc.decode()}: {fault}."
                )
                pause = 1.0 if self._reached else None  # a service that has never answered is a wrong URL
            else:
                self._reached = True
                if response.is_success:
                    return response
                error = _error(response)
                pause = max(_retry_after(response), 1) if response.status_code in (502, 503, 504) else None
            if pause is None or time.monotonic() + pause > deadline:
                raise error
            time.sleep(pause)


def _path(*parts: str) -> str:
    return "/v1/jobs/" + "/".join(quote(part, safe="") for part in parts)


def _query(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as parameters. A list of numbers is one value, such as 570,872, and any other list repeats."""

    def written(value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if not isinstance(value, list | tuple):
            return value
        items = [written(item) for item in value]
        return ",".join(map(str, items)) if items and isinstance(items[0], int | float) else items

    given = {name: written(value) for name, value in options.items() if value is not None}
    return {"in" if name == "search_in" else name: value for name, value in given.items()}


def _open(file: File, files: ExitStack) -> Any:
    try:
        return file if isinstance(file, bytes) else files.enter_context(Path(file).open("rb"))
    except OSError as error:
        raise FilmRejected("unreadable", f"The file cannot be opened: {error.strerror}.") from None


def _job(response: httpx.Response) -> Job:
    return Job.model_validate(response.json())


def _retry_after(response: httpx.Response) -> float:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isdecimal() else 0


def _error(response: httpx.Response) -> MammetryError:
    code, message = "bad_answer", f"The server answered {response.status_code} {response.reason_phrase}."
    if response.headers.get("Content-Type") == "application/problem+json":
        code, message = response.json()["code"], response.json()["detail"]
    if code == "empty" or response.status_code == 413:
        return FilmRejected(code, message)
    error = (RequestRefused if response.is_client_error else ServiceError)(code, message)
    error.status = response.status_code
    return error
