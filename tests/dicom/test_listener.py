import io
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
from pydicom import dcmread, uid
from pynetdicom.dimse_messages import C_STORE_RQ
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.dsutils import encode

from mammetry import InvalidRequest, read_film
from mammetry_api.dicom import receiving
from mammetry_workers import jobs
from mammetry_workers.runners import drain
from tests.dicom.peers import all_jobs, calling, configured, debian, node, run, small_film, store
from tests.films import containers
from tests.support.servers import Process, eventually, free_port

SYNTAXES = ["explicit", "implicit", "big-endian", "deflated", "jpeg-lossless", "jpeg-ls", "jpeg-2000", "rle"]


def stored_pixels(service, job):
    with jobs.open_film(service, job.film) as film:
        return read_film(film).pixels


@pytest.mark.parametrize("syntax", SYNTAXES)
def test_every_syntax_arrives_whole_and_a_recoded_resend_adds_nothing(tmp_path, syntax):
    pixels = containers.pixels()
    with node(tmp_path) as (service, port):
        for container in (syntax, syntax, "explicit"):
            film = dcmread(io.BytesIO(containers.CONTAINERS[container](pixels)))
            film.AcquisitionDate = "20260105"
            assert store(port, film).Status == 0
        [job] = all_jobs(service)
        assert (job.source, job.submitted_by, job.flags) == ("c-store", "UNIT", ())
        np.testing.assert_array_equal(stored_pixels(service, job), pixels)


def test_the_same_uid_with_other_pixels_is_kept_and_flagged(tmp_path):
    with node(tmp_path) as (service, port):
        store(port, small_film(1))
        store(port, small_film(2, SOPInstanceUID="2.25.1"))
        assert [job.flags for job in all_jobs(service)] == [(), ("uid_reused",)]


def test_dcmtk_echoes_and_thirty_senders_store_at_once(tmp_path):
    for number in range(30):
        small_film(number, (600, 500)).save_as(tmp_path / f"{number}.dcm")
    with node(tmp_path) as (service, port), ExitStack() as held:
        assert run("echoscu", "-aec", "MAMMETRY", "127.0.0.1", port).returncode == 0
        idle = [held.enter_context(calling(port, small_film())) for _ in range(11)]
        assert all(association.is_established for association in idle)
        command = [debian("storescu"), "--required", "127.0.0.1", str(port)]
        senders = [subprocess.Popen([*command, tmp_path / f"{number}.dcm"]) for number in range(30)]
        assert [sender.wait() for sender in senders] == [0] * 30
        assert len(all_jobs(service)) == 30


def test_a_kill_straight_after_the_acknowledgement_loses_nothing(tmp_path):
    film, port = small_film(3, (900, 700)), free_port()
    film.save_as(tmp_path / "film.dcm")
    with configured(tmp_path) as site:
        command = [sys.executable, "-m", "mammetry_api", "dicom", "listen", "--port", port]
        listener = Process([*command, "--data", site.service.settings.data], tmp_path / "log").start()
        try:
            eventually(lambda: "is listening" in listener.log.read_text())
            assert store(port, film).Status == 0
        finally:
            listener.kill()
        [job] = all_jobs(site.service)
        np.testing.assert_array_equal(stored_pixels(site.service, job), film.pixel_array)


def test_an_aborted_transfer_leaves_nothing(tmp_path):
    film = small_film(1, (1500, 1500))
    request, message = C_STORE(), C_STORE_RQ()
    request.MessageID, request.Priority = 1, 0
    request.AffectedSOPClassUID, request.AffectedSOPInstanceUID = film.SOPClassUID, film.SOPInstanceUID
    request.DataSet = io.BytesIO(encode(film, False, True))
    message.primitive_to_message(request)

    with node(tmp_path) as (service, port), calling(port, film) as association:

        def spooled():
            links = [f"/proc/self/fd/{number}" for number in range(psutil.Process().num_fds() + 50)]
            return [link for link in links if str(service.settings.spool) in os.path.realpath(link)]

        for fragment in list(message.encode_msg(1, 2**16))[:-5]:
            association.dul.send_pdu(fragment)
        eventually(spooled, 10)
        association.abort()
        eventually(lambda: not spooled(), 10)
        assert all_jobs(service) == []
        assert [
            path for path in service.settings.data.rglob("*") if path.is_file() and ".db" not in path.name
        ] == []


def test_with_storage_down_the_sender_is_told_to_try_again(tmp_path):
    with node(tmp_path) as (service, port):
        away = service.store.root.rename(tmp_path / "away")
        answer = store(port, small_film())
        assert (answer.Status, all_jobs(service)) == (0xA700, [])
        assert "unavailable" in answer.ErrorComment
        away.rename(service.store.root)
        assert store(port, small_film()).Status == 0


def test_past_the_size_limit_the_cause_is_given(tmp_path):
    with node(tmp_path, max_upload_mb=1) as (service, port):
        large = store(port, small_film(1, (1200, 1200)))
        sliced = store(port, small_film(1, (4, 600, 600), SOPClassUID=uid.BreastTomosynthesisImageStorage))
        assert (large.Status, sliced.Status, all_jobs(service)) == (0xC000, 0xC000, [])
        assert "over 1 MB" in large.ErrorComment
        assert "tomosynthesis" in sliced.ErrorComment


def test_tomosynthesis_is_rejected_with_that_reason(tmp_path):
    with node(tmp_path) as (service, port):
        store(port, small_film(1, (4, 32, 32), SOPClassUID=uid.BreastTomosynthesisImageStorage))
        store(port, small_film(2, (4, 32, 32), SOPClassUID=uid.SecondaryCaptureImageStorage))
        drain(service)
        assert [(job.state, job.error.code) for job in all_jobs(service)] == [("rejected", "multi_frame")] * 2


def test_the_first_rule_that_fits_decides(tmp_path):
    rules = """
        [[dicom.rules]]
        sender = "van*"
        tags = { SeriesDescription = "*flat [qc]" }
        phantom = "flat"
        protocol = "daily"
        [[dicom.rules]]
        called = "ACR"
        phantom = "acr-dm"
        [[dicom.rules]]
        called = "TYPO"
        phantom = "never-enrolled"
    """
    with node(tmp_path, rules) as (service, port):
        store(port, small_film(1, SeriesDescription="Daily Flat [QC]"), sender="VAN2", called="ACR")
        store(port, small_film(2), sender="VAN2", called="ACR")
        store(port, small_film(3, SeriesDescription="Daily Flat [QC]"))
        assert store(port, small_film(4), called="TYPO").Status == 0x0110
        asked = [(job.request.phantom, job.request.protocol) for job in all_jobs(service)]
        assert asked == [("flat", "daily"), ("acr-dm", None), (None, None)]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1"])
def test_off_loopback_it_does_not_start_without_senders(service, host):
    with pytest.raises(InvalidRequest, match="allowed senders"), receiving(service, host=host, port=0):
        pass


def test_a_sender_must_match_one_entry_by_both_title_and_address(tmp_path):
    senders = (
        '[dicom]\nsenders = [{ae_title="A", address="127.0.0.1"}, {ae_title="B", address="127.0.0.2/32"}]'
    )
    with node(tmp_path, senders) as (service, port):
        assert store(port, small_film(1), sender="A").Status == 0
        assert store(port, small_film(2), sender="B", bind_address=("127.0.0.2", 0)).Status == 0
        assert store(port, small_film(3), sender="B") is None
        assert store(port, small_film(4), sender="C") is None
        with socket.create_connection(("127.0.0.1", port), 10, ("127.0.0.3", 0)) as stranger:
            assert stranger.recv(1) == b""
        assert [job.submitted_by for job in all_jobs(service)] == ["A", "B"]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('[[dicom.senders]]\nae_title="A"\naddress="0.0.0.0/0"', "every address"),
        ('[[dicom.senders]]\nae_title="A"', "address"),
        ('[[dicom.rules]]\ntags={Station="x"}', "not a DICOM keyword"),
        ('[[dicom.rules]]\ndestinations=["pacs"]', "not under"),
        ("[dicom]\ntls={}", "needs a certificate"),
    ],
)
def test_a_wrong_site_file_names_the_cause(tmp_path, toml, cause):
    with pytest.raises(InvalidRequest, match=cause), node(tmp_path, toml):
        pass
