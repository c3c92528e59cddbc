"""The C-ECHO and C-STORE listener, and who may reach it."""

import gc
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from socketserver import TCPServer
from typing import Any

import structlog
from pynetdicom import evt
from pynetdicom.transport import ThreadedAssociationServer

from mammetry.errors import InvalidRequest
from mammetry.films.dicom import DECODERS
from mammetry_api.dicom.intake import Intake
from mammetry_api.dicom.storage import FILM_CLASSES, OTHER_CLASSES, storage_handlers
from mammetry_workers.dicom.config import Sender
from mammetry_workers.dicom.network import SILENCE_SECONDS, VERIFICATION, application_entity, tune

log = structlog.get_logger()

MAX_ASSOCIATIONS = 100

_PERMANENT, _BY_USER, _CALLING_TITLE_UNKNOWN = 1, 1, 3  # A-ASSOCIATE-RJ, PS3.8 table 9-21


@contextmanager
def listening(intake: Intake, host: str, port: int) -> Iterator[int]:
    """Listen until the block ends, then let transfers under way finish. Gives the port."""
    config = intake.config
    if not config.senders and not _is_loopback(host):
        raise InvalidRequest(
            "senders_needed",
            f"The DICOM listener will not start on {host or 'every address'} without a list of allowed "
            "senders. Add [[dicom.senders]], each with ae_title and address, to the site file.",
        )
    entity = application_entity(config.ae_title)
    entity.maximum_associations = MAX_ASSOCIATIONS
    entity.add_supported_context(VERIFICATION)
    for sop_class in (*FILM_CLASSES, *OTHER_CLASSES):
        entity.add_supported_context(sop_class, list(DECODERS))
    handlers = [
        (evt.EVT_CONN_OPEN, tune),
        (evt.EVT_REQUESTED, partial(_check_sender, config.senders)),
        *storage_handlers(intake, "c-store"),
    ]
    tls = config.tls.listening() if config.tls else None
    try:
        server = entity.make_server((host, port), evt_handlers=handlers, server_class=_Server)
    except OSError as error:
        raise InvalidRequest(
            "port_unavailable", f"Cannot listen on {host}:{port}: {error.strerror}."
        ) from None
    assert isinstance(server, _Server)
    server.senders, server.tls = config.senders, tls
    # pynetdicom collects garbage every few seconds, which would walk every loaded library each time.
    gc.freeze()
    threading.Thread(target=server.serve_forever, args=(0.1,), name="dicom", daemon=True).start()
    log.info("listening for DICOM", host=host, port=server.server_address[1], ae_title=config.ae_title)
    try:
        yield server.server_address[1]
    finally:
        TCPServer.shutdown(server)
        server.server_close()
        _drain(server, intake.service.settings.drain_seconds)


class _Server(ThreadedAssociationServer):
    request_queue_size = MAX_ASSOCIATIONS
    senders: list[Sender]
    tls: ssl.SSLContext | None

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Hang up on an unlisted address before reading a byte from it."""
        if self.senders and not any(sender.is_at(client_address[0]) for sender in self.senders):
            log.warning("refused an unlisted address", address=client_address[0])
            return False
        return True

    def finish_request(self, request: Any, client_address: Any) -> None:
        """pynetdicom shakes hands in the accepting thread, where one silent caller would hold up the rest."""
        request.settimeout(SILENCE_SECONDS)
        try:
            connection = self.tls.wrap_socket(request, server_side=True) if self.tls else request
        except OSError as error:
            log.warning(
                "refused a TLS handshake", address=client_address[0], cause=getattr(error, "reason", None)
            )
        else:
            super().finish_request(connection, client_address)


def _check_sender(senders: list[Sender], event: evt.Event) -> None:
    peer = event.assoc.requestor
    title = str(getattr(peer.primitive, "calling_ae_title", "")).strip()
    if senders and not any(
        sender.ae_title == title and sender.is_at(str(peer.address)) for sender in senders
    ):
        log.warning("refused an unlisted sender", address=peer.address, ae_title=title)
        event.assoc.acse.send_reject(_PERMANENT, _BY_USER, _CALLING_TITLE_UNKNOWN)
        event.assoc.kill()


def _drain(server: _Server, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for association in server.active_associations:
        association.join(max(0, deadline - time.monotonic()))
        if association.is_alive():
            association.abort()


def _is_loopback(host: str) -> bool:
    try:
        addresses = [found[4][0] for found in socket.getaddrinfo(host, None)]
    except OSError:
        return False
    return all(ipaddress.ip_address(address).is_loopback for address in addresses)
