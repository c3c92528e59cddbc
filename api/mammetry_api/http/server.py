"""The app under waitress, which reads each request whole before giving it a thread.

So slow senders hold no threads, and bodies over half a megabyte wait on disk.
"""

import os
import socket
from typing import Any

import waitress
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer
from waitress.utilities import Error

from mammetry.errors import MammetryError
from mammetry_api.http.app import create_app
from mammetry_api.http.framework import NO_ROOM
from mammetry_api.http.problems import problem
from mammetry_workers.service import Service


def create_server(service: Service, host: str, port: int) -> BaseWSGIServer:
    """A server that is listening, and will answer once ``run`` is called."""
    settings, app = service.settings, create_app(service)
    proxy: dict[str, Any] = {}
    if settings.trusted_proxy:
        proxy["trusted_proxy"] = settings.trusted_proxy
        proxy["trusted_proxy_headers"] = {"x-forwarded-for", "x-forwarded-proto"}
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        message = f"Cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}. Try another --port."
        raise MammetryError("cannot_listen", message) from None
    server = waitress.create_server(
        app,
        sockets=[listener],
        ident="mammetry",
        threads=settings.http_threads,
        max_request_body_size=settings.max_upload_bytes + 1,
        recv_bytes=2**20,
        connection_limit=250,
        asyncore_use_poll=True,
        **proxy,
    )
    assert isinstance(server, BaseWSGIServer)
    server.channel_class = _Channel
    return server


class _Refusal(Error):
    """A problem document for a request that waitress turns away itself."""

    def __init__(self, status: int, detail: str) -> None:
        self.response = problem(status, detail)

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = [header for header in self.response.headers if header[0] != "Content-Length"]
        return self.response.status, headers, self.response.get_data()


class _Parser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except OSError:
            self.error, self.completed = _Refusal(503, NO_ROOM), True
            return len(data)
        if self.error is not None and not isinstance(self.error, _Refusal):
            limit = f"The upload is over the limit of {self.adj.max_request_body_size // 2**20} MB."
            self.error = _Refusal(self.error.code, limit if self.error.code == 413 else self.error.body)
        return consumed


class _Channel(HTTPChannel):
    parser_class = _Parser
