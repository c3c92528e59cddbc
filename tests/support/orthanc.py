"""A real Orthanc. It listens on every address, so it refuses to start unless loopback is the only one."""

import json
import socket
from contextlib import suppress

import httpx
import psutil

from tests.support.servers import Server, free_port, require


class Orthanc(Server):
    def set_up(self):
        interfaces = psutil.net_if_addrs().items()
        addressed = {name for name, found in interfaces if any(a.family == socket.AF_INET for a in found)}
        assert addressed == {"lo"}, "run this in a network namespace that has only loopback"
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
