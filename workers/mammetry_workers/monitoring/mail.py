"""Alerts by e-mail."""

from __future__ import annotations

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import format_datetime
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

from pydantic import Field, FilePath, SecretStr, model_validator

from mammetry_workers.deliveries.destination import Delivery, DeliveryFailed, Destination

if TYPE_CHECKING:
    from mammetry_workers.service import Service

_Address = Annotated[str, Field(pattern=r"^[^@\s<>,]+@[^@\s<>,]+$")]
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_PATIENCE = 15


class SmtpDestination(Destination):
    routed_events: ClassVar[tuple[str, ...]] = ()

    events: tuple[Literal["alert"], ...] = ("alert",)
    host: str
    port: int | None = Field(None, ge=1, le=65535)
    security: Literal["starttls", "tls", "none"] = "starttls"
    ca_file: FilePath | None = None
    username: str | None = None
    password: SecretStr | None = None
    sender: _Address
    to: tuple[_Address, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _password_is_protected(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both a username and a password, or neither")
        if self.password and self.security == "none":
            raise ValueError('a password is never sent with security = "none"')
        return self

    def send(self, service: Service, delivery: Delivery) -> None:
        port, trust = self.port or _PORTS[self.security], ssl.create_default_context(cafile=self.ca_file)
        try:
            with (
                smtplib.SMTP_SSL(self.host, port, timeout=_PATIENCE, context=trust)
                if self.security == "tls"
                else smtplib.SMTP(self.host, port, timeout=_PATIENCE)
            ) as server:
                if self.security == "starttls":
                    server.starttls(context=trust)
                if self.username and self.password:
                    server.login(self.username, self.password.get_secret_value())
                server.send_message(self._message(delivery))
        except OSError as error:
            raise DeliveryFailed("unreachable", f"The mail was not sent: {type(error).__name__}.") from None

    def _message(self, delivery: Delivery) -> EmailMessage:
        alert, message = delivery.payload, EmailMessage()
        # A mail header would decode an encoded word in a station's name, line breaks and all.
        message["Subject"] = " ".join(f"[Mammetry] {alert['title']}".replace("=?", "= ?").split())
        message["From"], message["To"] = self.sender, ", ".join(self.to)
        message["Date"] = format_datetime(delivery.created_at)
        message["Message-ID"] = f"<{delivery.id}@{self.sender.partition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        body = "\n\n".join(filter(None, (alert["title"], alert["text"], alert["url"])))
        message.set_content(body, cte="quoted-printable")
        return message
