"""The app under waitress."""

import os
import socket
from typing import Any

from waitress.server import BaseWSGIServer
from waitress.server import create_server as create_waitress

from mammetry.errors import MammetryError
from mammetry_api.http.app import create_app
from mammetry_api.http.receiving import channel_for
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
    server = create_waitress(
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
    server.channel_class = channel_for(app)
    return server
