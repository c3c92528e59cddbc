import base64
import hashlib
import hmac

import pytest

from mammetry import InvalidRequest
from mammetry_workers import deliveries, jobs
from mammetry_workers.deliveries import tables
from mammetry_workers.deliveries.webhook import Webhook
from mammetry_workers.runners import drain
from mammetry_workers.service import Service
from mammetry_workers.site import Site
from tests.jobs.helpers import backdate, rows, send
from tests.support.servers import free_port
from tests.support.webhooks import SECRET, Receiver


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


def configure(service, toml):
    (path := service.settings.data / "site.toml").write_text(toml)
    service.site = Site.read(path)
    deliveries.subscribe(service)


def test_a_finished_job_is_posted_once_and_signed(any_service, receiver):
    configure(any_service, receiver.toml())
    job = send(any_service)
    drain(any_service)
    assert [each.state for each in jobs.get(any_service, job.id).deliveries] == ["pending"]
    assert [deliveries.send_due(any_service) for _ in range(2)] == [1, 0]
    [(headers, body)] = receiver.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.new(SECRET.encode(), signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{expected}"
    [message], [delivery] = receiver.messages().values(), jobs.get(any_service, job.id).deliveries
    assert (message["type"], message["data"]["id"]) == ("job.succeeded", job.id)
    assert (delivery.id, delivery.state, delivery.attempts) == (headers["webhook-id"], "delivered", 1)


def test_the_signature_is_that_of_the_standard_webhooks_test_vector():
    hook = Webhook(kind="webhook", url="http://127.0.0.1/", secret="whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")
    signature = hook.signature("msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", b'{"test": 2432232314}')
    assert signature == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize("status", [500, 307])
def test_a_refused_delivery_is_retried_and_given_up_only_after_its_week(any_service, receiver, status):
    def delivery():
        return jobs.get(any_service, job.id).deliveries[0]

    configure(any_service, receiver.toml())
    job, receiver.status = send(any_service, b"junk"), status
    drain(any_service)
    assert deliveries.send_due(any_service) == 0
    assert (delivery().state, str(status) in delivery().error.message) == ("pending", True)
    backdate(any_service, tables.deliveries, "due_at", "give_up_at")
    deliveries.send_due(any_service)
    assert delivery().state == "failed"
    receiver.status = 200
    deliveries.retry(any_service, delivery().id)
    assert deliveries.send_due(any_service) == 1
    assert (delivery().error, delivery().attempts) == (None, len(receiver.requests))
    assert [message["type"] for message in receiver.messages().values()] == ["job.rejected"]


def test_a_dead_destination_does_not_hold_up_another(service, receiver):
    dead = receiver.toml("dead").replace(str(receiver.server_port), str(free_port()))
    configure(service, dead + receiver.toml("live"))
    job = send(service, b"junk")
    drain(service)
    assert deliveries.send_due(service) == 1
    assert [each.error and each.error.code for each in jobs.get(service, job.id).deliveries] == [
        "unreachable",
        None,
    ]


def test_a_job_goes_to_the_destinations_that_it_names_once_each(any_service, receiver):
    configure(
        any_service,
        receiver.toml("a", "events = []") + receiver.toml("b", "events = []") + receiver.toml("c"),
    )
    job = send(any_service, destinations=["a", "c"])
    drain(any_service)
    assert [each.destination for each in jobs.get(any_service, job.id).deliveries] == ["a", "c"]
    for _ in range(2):
        again = send(any_service, destinations=["a", "b"])
        assert sorted(each.destination for each in again.deliveries) == ["a", "b", "c"]
    jobs.delete(any_service, job.id)
    assert rows(any_service, tables.deliveries) == []


def test_a_worker_with_no_site_file_still_queues_alerts(service, receiver):
    configure(service, receiver.toml(extra='events = ["alert"]'))
    with Service(service.settings) as worker, worker.database.write() as tx:
        deliveries.enqueue(tx, "alert", {"unit": "Room 1"})
        deliveries.enqueue(tx, "job.failed", {})
    assert deliveries.send_due(service) == 1
    assert [message["data"] for message in receiver.messages().values()] == [{"unit": "Room 1"}]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("[destination.a]", "destination is not one of the sections"),
        ('[destinations.a]\nkind = "pigeon"', "destinations.a.kind must be one of"),
        ('[destinations.a]\nkind = "webhook"\nurl = "http://127.0.0.1/"', "destinations.a.secret"),
        ('[destinations.a]\nkind = "webhook"\nurl = "http://127.0.0.1/"\nsecret = "hunter2"', "16 bytes"),
        ("[destinations", "line 1|end of document"),
    ],
)
def test_a_wrong_site_file_is_refused_with_the_place(service, toml, cause):
    with pytest.raises(InvalidRequest, match=cause) as refusal:
        configure(service, toml)
    assert "hunter2" not in refusal.value.message
