"""Webhooks, signed as the Standard Webhooks specification says, so that its libraries can verify them."""

from __future__ import annotations

import base64
import binascii
import hmac
import json
import ssl
import time
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import httpx
from pydantic import FilePath, HttpUrl, SecretStr, field_validator

from mammetry_workers.deliveries.destination import Delivery, DeliveryFailed, Destination, Event

if TYPE_CHECKING:
    from mammetry_workers.service import Service

_SHORTEST_KEY = 16


class Webhook(Destination):
    url: HttpUrl
    secret: SecretStr
    """Any text, or ``whsec_`` and a key in base64."""
    events: tuple[Event, ...] = ("job.succeeded", "job.rejected", "job.failed", "alert")
    ca_file: FilePath | None = None

    @field_validator("secret")
    @classmethod
    def _long_enough(cls, secret: SecretStr) -> SecretStr:
        if len(_key(secret)) < _SHORTEST_KEY:
            raise ValueError(f"it must hold at least {_SHORTEST_KEY} bytes")
        return secret

    def send(self, service: Service, delivery: Delivery) -> None:
        message = {
            "type": delivery.event,
            "timestamp": delivery.created_at.isoformat(),
            "data": delivery.payload,
        }
        body, stamp = json.dumps(message).encode(), str(int(time.time()))
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery.id,
            "webhook-timestamp": stamp,
            "webhook-signature": self.signature(delivery.id, stamp, body),
        }
        try:
            # A redirect is not followed, and the answer's body is not read.
            with httpx.stream(
                "POST", str(self.url), content=body, headers=headers, timeout=10, verify=_trust(self.ca_file)
            ) as answer:
                status = answer.status_code
        except httpx.HTTPError as error:
            raise DeliveryFailed(
                "unreachable", f"The webhook was not reached: {type(error).__name__}."
            ) from None
        if not httpx.codes.is_success(status):
            raise DeliveryFailed("refused", f"The webhook answered with status {status}.")

    def signature(self, delivery_id: str, stamp: str, body: bytes) -> str:
        signed = hmac.digest(_key(self.secret), f"{delivery_id}.{stamp}.".encode() + body, "sha256")
        return "v1," + base64.b64encode(signed).decode()


def _key(secret: SecretStr) -> bytes:
    text = secret.get_secret_value()
    try:
        return base64.b64decode(text[6:], validate=True) if text.startswith("whsec_") else text.encode()
    except binascii.Error:
        raise ValueError("what follows whsec_ must be base64") from None


@cache
def _trust(ca_file: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)
