"""How we set up pynetdicom, whether calling or called."""

import socket
from functools import partial

from pynetdicom import AE, evt

VERIFICATION = "1.2.840.10008.1.1"
MAX_PDU_BYTES = 2**20
SILENCE_SECONDS = 60


def application_entity(title: str) -> AE:
    entity = AE(title)
    entity.maximum_pdu_size = MAX_PDU_BYTES
    entity.connection_timeout = 5
    entity.network_timeout = entity.dimse_timeout = SILENCE_SECONDS
    return entity


def tune(event: evt.Event) -> None:
    """Set up a new connection: no wait for small packets, and whole PDUs read in place of 4 kB pieces."""
    wrapper = event.assoc.dul.socket
    assert wrapper is not None
    assert wrapper.socket is not None
    wrapper.socket.settimeout(SILENCE_SECONDS)
    wrapper.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    vars(wrapper)["recv"] = partial(_receive, wrapper.socket)


def _receive(connection: socket.socket, size: int) -> bytearray:
    """Fewer than ``size`` bytes tell pynetdicom that the connection is over."""
    if size > 2 * MAX_PDU_BYTES:
        return bytearray()
    buffer = bytearray(size)
    view, filled = memoryview(buffer), 0
    while filled < size:
        if not (count := connection.recv_into(view[filled:])):
            return buffer[:filled]
        filled += count
    return buffer
