"""Receiving a 27 MB film durably, beside Orthanc, from the same senders. Needs Debian's orthanc and dcmtk."""

import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import httpx

from tests.dicom.peers import debian, small_film
from tests.films.containers import saved
from tests.support.orthanc import Orthanc, in_loopback_only, isolated
from tests.support.servers import Process, eventually, free_port

SHAPE = (4096, 3328)


def new_film():
    number = secrets.randbits(100)
    uids = {f"{level}InstanceUID": f"2.25.{number}.{n}" for n, level in enumerate(("Study", "Series"))}
    return saved(small_film(number, SHAPE, PatientID="QC", **uids))


def c_store(port, path):
    path.write_bytes(new_film())
    os.sync()
    start = time.perf_counter()
    command = [debian("storescu"), "--required", "127.0.0.1", str(port), path]
    subprocess.run(command, check=True, env={"TCP_NODELAY": "1"})
    return time.perf_counter() - start


def stow(client, url):
    body = b"--boundary\r\nContent-Type: application/dicom\r\n\r\n" + new_film() + b"\r\n--boundary--\r\n"
    kind = {"Content-Type": 'multipart/related; type="application/dicom"; boundary=boundary'}
    os.sync()
    start = time.perf_counter()
    client.post(f"{url}/studies", content=body, headers=kind).raise_for_status()
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.option("--quick", is_flag=True)
def main(quick):
    if not in_loopback_only():
        sys.exit(subprocess.call([*isolated(), sys.executable, "-m", __spec__.name, *sys.argv[1:]]))
    port, dicom_port, token = free_port(), free_port(), secrets.token_hex(24)
    env = os.environ | {
        "MAMMETRY_TOKEN": token,
        "MAMMETRY_SCORING_SLOTS": "0",
        "MAMMETRY_MATCHING_SLOTS": "0",
    }
    with (
        tempfile.TemporaryDirectory() as name,
        Orthanc() as orthanc,
        httpx.Client(headers={"Authorization": f"Bearer {token}"}) as client,
    ):
        folder = Path(name)
        options = ["--data", folder / "data", "--port", port, "--dicom-port", dicom_port]
        ours = Process(
            [sys.executable, "-m", "mammetry_api", "serve", *options], folder / "log", env=env
        ).start()
        ways = {
            ("C-STORE, whole storescu command", "Mammetry"): lambda: c_store(dicom_port, folder / "film"),
            ("C-STORE, whole storescu command", "Orthanc"): lambda: c_store(
                orthanc.dicom_port, folder / "film"
            ),
            ("STOW-RS", "Mammetry"): lambda: stow(client, f"http://127.0.0.1:{port}/dicomweb"),
            ("STOW-RS", "Orthanc"): lambda: stow(client, f"{orthanc.url}/dicom-web"),
        }
        try:
            eventually(lambda: "is serving" in ours.log.read_text())
            # Each has a run of its own. In turns, one would get the memory that the other just freed.
            times = {way: [send() for _ in range(2 if quick else 26)] for way, send in ways.items()}
        finally:
            ours.kill()
    print("| Way in | Receiver | Median, ms | Range, ms |\n|---|---|---|---|")
    for (way, receiver), (_warming, *seconds) in times.items():
        spread = f"{1000 * min(seconds):.0f} to {1000 * max(seconds):.0f}"
        print(f"| {way} | {receiver} | {1000 * statistics.median(seconds):.0f} | {spread} |")


if __name__ == "__main__":
    main()
