"""Input past each stated limit, given to processes whose memory is capped."""

import http.client
import os
import resource
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil
from pydicom import dcmread

from benchmarks.timing.inputs import Inputs
from benchmarks.timing.meter import MAMMETRY, Cost, measure, run
from benchmarks.timing.service import Site
from mammetry.phantoms.phantom import MAX_FILMS
from mammetry.search.options import MAX_EXAMPLES, MAX_MATCHES
from mammetry_api.cli import EXIT_REJECTED, EXIT_USAGE
from mammetry_api.dicom.stow import MAX_PARTS
from mammetry_api.http.files import MAX_FORM_FILES

CAP = 2**30
_HUGE = 4 * CAP
_PAIRS = """
import mammetry, numpy
try:
    mammetry.pairwise_distances(numpy.ones((20_001, 4, 4)))
except mammetry.InvalidRequest as error:
    print(error.code)
"""


def command_cases(inputs: Inputs) -> dict[str, Callable[[], Cost]]:
    folder, (film, at, _) = inputs.folder, inputs.search
    dicom = dcmread(inputs.flat)
    dicom.Rows = dicom.Columns = 46_000
    dicom.save_as(folder / "huge.dcm")
    cv2.imwrite(str(folder / "wide.png"), np.zeros((2400, 6100), np.uint8))
    (folder / "huge").mkdir()
    for name in ("huge.dcm", "huge.toml", "huge/phantom.json"):  # sparse, so they take no room
        (folder / name).touch()
        os.truncate(folder / name, _HUGE)
    examples = [f"--at={300 + n},800" for n in range(MAX_EXAMPLES + 1)]

    def refused(cause: str, status: int, *words: object, program: tuple = MAMMETRY) -> Callable[[], Cost]:
        def work() -> None:
            output = run("prlimit", f"--data={CAP}", *program, *words, status=status)
            assert cause in output, output[-300:]

        return lambda: measure(work)

    def score(cause: str, status: int, film: Path, phantom: object, *words: object) -> Callable[[], Cost]:
        return refused(cause, status, "score", film, "--phantom", phantom, *words)

    return {
        "A DICOM film of 4 GB": score("megapixels", EXIT_REJECTED, folder / "huge.dcm", "flat"),
        "A PNG of 144 megapixels": score("megapixels", EXIT_REJECTED, _bomb(folder), "flat"),
        "A field over 600 mm": score(
            "610 x 240 mm", EXIT_REJECTED, folder / "wide.png", inputs.phantom, "--pixel-size", 0.1
        ),
        "A phantom.json of 4 GB": score("phantom", EXIT_USAGE, inputs.flat, folder / "huge"),
        "A definition of 4 GB": score("definition", EXIT_USAGE, inputs.flat, folder / "huge.toml"),
        f"Enrolling {MAX_FILMS + 1} films": refused(
            str(MAX_FILMS), EXIT_USAGE, "enrol", *[inputs.tormam] * (MAX_FILMS + 1), "--out", inputs.out
        ),
        f"{MAX_EXAMPLES + 1} examples": refused(str(MAX_EXAMPLES), EXIT_USAGE, "match", film, *examples),
        f"{MAX_MATCHES + 1:,} matches": refused(
            "top", EXIT_USAGE, "match", film, "--at", at, "--top", MAX_MATCHES + 1
        ),
        "Library: all pairs of 20,001 signatures": refused(
            "too_many_pixels", 0, "-c", _PAIRS, program=MAMMETRY[:1]
        ),
    }


def service_cases(inputs: Inputs, site: Site) -> dict[str, Callable[[], Cost]]:
    """This caps the service for the rest of its life, at what each process has now and ``CAP`` more."""
    stack, bomb = site.stack, _bomb(inputs.folder).read_bytes()
    for process in [psutil.Process(stack.api.popen.pid), *stack.api.children()]:
        process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + CAP,) * 2)

    def declare_a_huge_body() -> int:
        connection = http.client.HTTPConnection("127.0.0.1", stack.port, timeout=30)
        headers = {"Authorization": stack.http.headers["Authorization"], "Content-Length": str(_HUGE)}
        try:
            connection.request("POST", "/v1/jobs", headers=headers)
            return connection.getresponse().status
        finally:
            connection.close()

    def post(path: str, **request: object) -> Callable[[], int]:
        return lambda: stack.http.post(path, **request).status_code

    def refused(answer: Callable[[], object], expected: object = 413) -> Callable[[], Cost]:
        def work() -> None:
            assert (given := answer()) == expected, given

        return lambda: site.timed(work)

    parts = b"--part\r\nContent-Type: application/dicom\r\n\r\nfilm\r\n" * (MAX_PARTS + 1) + b"--part--\r\n"
    related = {"Content-Type": 'multipart/related; type="application/dicom"; boundary=part'}
    return {
        "HTTP: an upload of 4 GB": refused(declare_a_huge_body),
        "HTTP: a PNG of 144 megapixels": refused(
            lambda: stack.finished(stack.send(bomb, phantom="flat"))["error"]["code"], "too_large"
        ),
        f"HTTP: {MAX_FORM_FILES + 1} files": refused(
            post("/v1/batches", files=[("films", b"film")] * (MAX_FORM_FILES + 1))
        ),
        "HTTP: 2 MB of JSON": refused(post("/v1/units", json={"name": "x" * 2**21})),
        f"STOW-RS: {MAX_PARTS + 1} objects": refused(
            post("/dicomweb/studies", content=parts, headers=related)
        ),
    }


def _bomb(folder: Path) -> Path:
    if not (path := folder / "bomb.png").exists():
        cv2.imwrite(str(path), np.zeros((12_000, 12_000), np.uint8))
    return path
