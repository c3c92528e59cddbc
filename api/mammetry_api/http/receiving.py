"""Reading a request's body, which waitress does before it gives the request a thread.

So slow senders hold no threads, and bodies over half a megabyte wait on disk. Here a stranger's is kept off
that disk, and waitress's own refusals become problem documents.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from flask import Flask, Response
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from mammetry.errors import MammetryError
from mammetry_api.http.context import caller
from mammetry_api.http.framework import NO_ROOM
from mammetry_api.http.problems import problem, respond

_UNVETTED_BYTES = 2**20


def channel_for(app: Flask) -> type[HTTPChannel]:
    # One thread reads every connection, so it must not wait for the database.
    beside = ThreadPoolExecutor(2, "vetting")

    def objection(headers: Mapping[str, str]) -> Response | None:
        credentials = {f"HTTP_{name}": headers.get(name, "") for name in ("AUTHORIZATION", "COOKIE")}
        with app.test_request_context(environ_overrides=credentials):
            try:
                caller()
            except MammetryError as error:
                return respond(error)
        return None

    def vet(headers: Mapping[str, str]) -> Future[Response | None]:
        return beside.submit(objection, headers)

    return type("Channel", (HTTPChannel,), {"parser_class": staticmethod(partial(_Parser, vet))})


class _Parser(HTTPRequestParser):
    def __init__(self, vet: Callable[[Mapping[str, str]], Future[Response | None]], adj: Adjustments) -> None:
        super().__init__(adj)
        self._vet = vet
        self._vetting: Future[Response | None] | None = None
        self._refusal: Response | None = None

    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except OSError:
            self.error, self.completed = _Refusal(problem(503, NO_ROOM)), True
            return len(data)
        if self.body_bytes_received > _UNVETTED_BYTES and self._refusal is None:
            self._vetting = self._vetting or self._vet(dict(self.headers))
            if self._vetting.done() and not self._vetting.exception() and (refusal := self._vetting.result()):
                self._drop_body(refusal)
        if self.error is not None:
            limit = f"The upload is over the limit of {self.adj.max_request_body_size // 2**20} MB."
            self.error = _Refusal(
                problem(self.error.code, limit if self.error.code == 413 else self.error.body)
            )
        elif self.completed and self._refusal is not None:
            self.error = _Refusal(self._refusal)
        return consumed

    def _drop_body(self, refusal: Response) -> None:
        """The rest is read and thrown away, since a sender who is cut off would not see why."""
        assert self.body_rcv is not None
        self.body_rcv.buf.close()
        self.body_rcv.buf, self._refusal = _Sink(0), refusal


class _Sink(OverflowableBuffer):
    def append(self, s: bytes) -> None:
        pass


class _Refusal(Error):
    def __init__(self, response: Response) -> None:
        self.response = response

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:  # type: ignore[override]
        headers = [header for header in self.response.headers if header[0] != "Content-Length"]
        return self.response.status, headers, self.response.get_data()
