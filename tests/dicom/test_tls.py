import socket
import ssl
import subprocess

import pytest

from mammetry_workers.deliveries import DeliveryFailed
from mammetry_workers.dicom.destinations import CStoreDestination
from tests.dicom.peers import all_jobs, archive, node, run, small_film
from tests.support.servers import require


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """Self-signed certificates for loopback, each its own authority."""
    folder = tmp_path_factory.mktemp("certificates")
    for name in ("ours", "theirs", "stranger"):
        request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.pem"
        command = [
            require("openssl", "install OpenSSL"),
            *request.split(),
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


def test_the_listener_takes_only_senders_with_a_trusted_certificate(tmp_path, pem):
    toml = f'[dicom.tls]\ncertificate="{pem}/ours.pem"\nkey="{pem}/ours.key"\nauthority="{pem}/theirs.pem"'
    small_film().save_as(tmp_path / "film.dcm")

    def send(name):
        tls = ["+tls", pem / f"{name}.key", pem / f"{name}.pem", "+cf", pem / "ours.pem"] if name else []
        return run("storescu", "--required", *tls, "127.0.0.1", port, tmp_path / "film.dcm").returncode

    with (
        node(tmp_path, toml) as (service, port),
        socket.create_connection(("127.0.0.1", port)),
    ):  # stays silent
        assert send(None) != 0
        assert send("stranger") != 0
        assert all_jobs(service) == []
        assert send("theirs") == 0
        assert len(all_jobs(service)) == 1


def test_results_go_only_to_a_pacs_whose_certificate_is_trusted(pem):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem / "ours.pem")
    context.load_cert_chain(pem / "theirs.pem", pem / "theirs.key")
    context.verify_mode = ssl.CERT_REQUIRED

    def send(authority):
        tls = {"authority": pem / authority, "certificate": pem / "ours.pem", "key": pem / "ours.key"}
        CStoreDestination(kind="c-store", host="127.0.0.1", port=port, ae_title="PACS", tls=tls).store(
            [small_film()]
        )

    with archive(ssl_context=context) as (port, received):
        with pytest.raises(DeliveryFailed, match="certificates"):
            send("stranger.pem")
        assert received == []
        send("theirs.pem")
        assert len(received) == 1
