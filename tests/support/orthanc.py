"""A real Orthanc. It listens on every address, so it refuses to start unless loopback is the only one."""

import json
import socket
from contextlib import suppress

import httpx
import psutil

from tests.support.servers import Server, free_port, require


def isolated():
    """The words that run a command in a network namespace that has only loopback."""
    ip, unshare = require("ip", "apt-get install iproute2"), require("unshare", "use Linux")
    return [unshare, "--net", "--map-root-user", "sh", "-c", f'{ip} link set lo up && exec "$@"', "sh"]


def in_loopback_only():
    return {name for name, state in psutil.net_if_stats().items() if state.isup} == {"lo"}


class Orthanc(Server):
    def set_up(self):
        assert in_loopback_only(), "run this under isolated()"
        self.dicom_port, self.url = free_port(), f"http://127.0.0.1:{self.port}"
        configuration = {
            "DicomAet": "PACS",
            "HttpPort": self.port,
            "DicomPort": self.dicom_port,
            "StorageDirectory": "storage",
            "Plugins": ["/usr/share/orthanc/plugins/libOrthancDicomWeb.so"],
            "DicomWeb": {"Enable": True, "ServersInDatabase": True},
            "DicomModalitiesInDatabase": True,
        }
        (self.folder / "orthanc.json").write_text(json.dumps(configuration))
        self.run_as(require("/usr/sbin/Orthanc", "apt-get install orthanc orthanc-dicomweb"), "orthanc.json")

    def ask(self, method, path, **options):
        answer = httpx.request(method, self.url + path, timeout=60, trust_env=False, verify=False, **options)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def answers(self):
        with suppress(httpx.TransportError), suppress(ConnectionError):
            socket.create_connection(("127.0.0.1", self.dicom_port)).close()
            return self.ask("GET", "/system")
