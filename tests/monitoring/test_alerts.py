"""Alerts, through a real webhook receiver and a real SMTP server on loopback."""

import email
import email.policy
from contextlib import contextmanager

import pytest
from aiosmtpd.controller import Controller

from mammetry.errors import InvalidRequest
from mammetry_workers import deliveries
from mammetry_workers.jobs import statistics
from mammetry_workers.monitoring import alerts
from mammetry_workers.site import Site as SiteFile
from tests.support.monitoring import Desk, day, flat_film
from tests.support.servers import free_port
from tests.support.web import open_site
from tests.support.webhooks import Receiver

MAIL = {"kind": "smtp", "host": "127.0.0.1", "sender": "qc@site.example", "to": ["physics@site.example"]}


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def configured(folder, toml):
    (folder / "site.toml").write_text(toml)
    with open_site(folder / "site", config=folder / "site.toml", public_url="https://qc.example") as site:
        deliveries.subscribe(site.service)
        yield Desk(site)


@pytest.fixture
def hooked(tmp_path):
    """A commissioned unit, and a function that gives the alerts sent so far."""
    with Receiver() as receiver, configured(tmp_path, receiver.toml(extra='events = ["alert"]')) as desk:

        def sent():
            deliveries.send_due(desk.service)
            return sorted(
                (each["data"] for each in receiver.messages().values()), key=lambda alert: alert["text"]
            )

        desk.commission()
        yield desk, sent


@contextmanager
def mailing(folder, security):
    mailbox, port = Mailbox(), free_port()
    keys = {**MAIL, "port": port, "security": security}
    server = Controller(mailbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        with configured(
            folder, "\n".join(["[destinations.mail]", *(f"{k} = {v!r}" for k, v in keys.items())])
        ) as desk:
            yield desk, mailbox
    finally:
        server.stop()


def test_only_news_is_sent(hooked):
    desk, sent = hooked
    desk.send(flat_film(10))
    assert sent() == []
    verdicts = [desk.send(flat_film(number, dose=0.915))["verdict"] for number in range(11, 15)]
    assert verdicts[-2:] == ["warning", "warning"]
    low = desk.send(flat_film(15, dose=0.7))
    desk.send(flat_film(15, dose=0.7, SOPInstanceUID="1.2.3"))
    warning, action = sent()
    assert (warning["kind"], action["kind"], action["job"]) == ("warning", "action", low["id"])
    assert action["url"] == f"https://qc.example/points/{desk.review(low)['point']}"


def test_each_lapse_is_announced_once(hooked):
    desk, sent = hooked
    desk.send(flat_film(1, unit="Tried once"))
    for today, count in ((12, 0), (13, 1), (20, 1)):
        alerts.announce_overdue(desk.service, day(today))
        assert len(sent()) == count
    desk.send(flat_film(20))
    alerts.announce_overdue(desk.service, day(25))
    assert [alert["title"] for alert in sent()] == ["Overdue: Room 1, flat, raw"] * 2


def test_mail_names_the_unit_as_text_and_no_patient(tmp_path):
    with mailing(tmp_path, "none") as (desk, mailbox):
        desk.commission(range(3))
        name = "Salle é =?utf-8?q?=0D=0ABcc:x@y?="
        desk.call("PATCH", f"/v1/units/{desk.series()[0]['unit']['id']}", {"name": name})
        desk.send(flat_film(10, dose=0.7, patient="Secret^Name"))
        deliveries.send_due(desk.service)
    (message,) = mailbox
    assert message["Subject"].startswith("[Mammetry] Action: Salle é")
    assert (message["To"], message["Bcc"]) == ("physics@site.example", None)
    assert name in message.get_content()
    assert "exposure fell 30.0%" in message.get_content()
    assert "Secret" not in message.as_string()


def test_mail_is_not_sent_in_the_clear_unless_asked(tmp_path):
    with mailing(tmp_path, "starttls") as (desk, mailbox):
        desk.send(flat_film(1, LossyImageCompression="01"))
        deliveries.send_due(desk.service)
        assert (mailbox, statistics(desk.service).deliveries["pending"]) == ([], 1)
    with pytest.raises(InvalidRequest, match="password is never sent"):
        SiteFile({"destinations": {"mail": {**MAIL, "security": "none", "username": "a", "password": "b"}}})
