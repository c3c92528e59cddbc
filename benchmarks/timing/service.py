"""An embedded service with default settings, through HTTP, DICOM and its pages."""

import html
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from pydicom import dcmread

from benchmarks.service.rig import deployment
from benchmarks.timing.inputs import Inputs
from benchmarks.timing.meter import Cost, measure
from benchmarks.timing.tables import Features
from mammetry_api.client import Client, Job
from tests.dicom.peers import archive, c_store_destination, calling
from tests.support.servers import free_port
from tests.support.stack import Stack

_OBJECTS_A_FILM = 2
_PATIENCE = 300


@contextmanager
def site() -> Iterator["Site"]:
    with ExitStack() as exits:
        pacs_port, filed = exits.enter_context(archive())
        config, port = Path(exits.enter_context(tempfile.TemporaryDirectory()), "site.toml"), free_port()
        config.write_text(f"[dicom]\nport = {port}\n{c_store_destination(pacs_port)}")
        stack, _ = exits.enter_context(deployment(cluster=False, config=config))
        client = exits.enter_context(Client(str(stack.http.base_url), stack.env["MAMMETRY_TOKEN"]))
        yield Site(stack, client, port, filed)


class Site:
    def __init__(self, stack: Stack, client: Client, dicom_port: int, filed: list) -> None:
        self.stack, self.client, self.dicom_port, self.filed = stack, client, dicom_port, filed

    def timed(self, work: Callable[[], object]) -> Cost:
        return measure(work, self.stack.api.popen.pid)

    def http(self) -> Features:
        def jobs(films: Sequence[Path], **options: object) -> Cost:
            return self.timed(lambda: self._analyse(films, **options))

        def enrol(film: Path, regions: Path) -> Cost:
            return self.timed(lambda: self._succeed(self.client.enrol("tormam", [film], regions)))

        return {
            "Enrol": lambda i: enrol(*i.reference),
            "Score TOR(MAM)": lambda i: jobs([i.tormam], phantom=self._phantom(i)),
            "Score ACR": lambda i: jobs([i.acr], phantom="acr-dm"),
            "Score flat": lambda i: jobs([i.flat], phantom="flat"),
            "Batch": lambda i: jobs(i.batch, phantom=self._phantom(i)),
            "Match": lambda i: jobs([i.search[0]], at=i.search[1]),
            "Trend": lambda i: self._get(f"/v1/units/{self._review(i)['unit_id']}/report.pdf"),
            "PDF report": lambda i: self._get(f"/v1/jobs/{self._scored(i)}/report.pdf"),
        }

    def dicom(self) -> Features:
        """Every film that comes by DICOM is recognised."""
        return {
            "Score TOR(MAM)": lambda i: self._round_trip([i.tormam], i),
            "Score ACR": lambda i: self._round_trip([i.acr], i),
            "Score flat": lambda i: self._round_trip([i.flat], i),
            "Batch": lambda i: self._round_trip(i.batch, i),
        }

    def pages(self) -> Features:
        return {
            "Overview": lambda i: self._review(i) and self._page("/"),
            "Job list": lambda i: self._review(i) and self._page("/jobs"),
            "A film and its viewer": lambda i: self._film_page(self._scored(i)),
            "A unit and its charts": lambda i: self._unit_page(self._review(i)),
            "Grading a film": lambda i: self._page(f"/grading/{self._scored(i)}"),
        }

    def _phantom(self, inputs: Inputs) -> str:
        self.client.add_phantom("tormam", inputs.phantom)
        return "tormam"

    def _succeed(self, job: Job) -> str:
        job = self.client.wait(job.id, timeout=_PATIENCE)
        assert job.state == "succeeded", job.error
        self.client.result(job.id)
        return job.id

    def _analyse(self, films: Sequence[Path], **options: object) -> list[str]:
        jobs = [self.client.submit(film, **options) for film in films]
        return [self._succeed(job) for job in jobs]

    def _scored(self, inputs: Inputs) -> str:
        """A film that has been sent before is not scored again."""
        return self._analyse([inputs.tormam], phantom=self._phantom(inputs))[0]

    def _review(self, inputs: Inputs) -> dict:
        jobs = self._analyse(inputs.batch, phantom=self._phantom(inputs))
        return self.client.get(f"/v1/jobs/{jobs[-1]}/review").json()

    def _get(self, path: str) -> Cost:
        return self.timed(lambda: self.client.get(path))

    def _round_trip(self, films: Sequence[Path], inputs: Inputs) -> Cost:
        """From the unit's call until the PACS holds each film's report and overlay."""
        self._phantom(inputs)
        self.filed.clear()
        datasets = [dcmread(film) for film in films]
        for dataset in datasets:  # or it would be known as a film that came by HTTP
            dataset.SOPInstanceUID = dataset.file_meta.MediaStorageSOPInstanceUID = f"2.25.{time.time_ns()}"

        def work() -> None:
            with calling(self.dicom_port, datasets[0]) as association:
                assert all(association.send_c_store(dataset).Status == 0 for dataset in datasets)
            for job in list(islice(self.client.jobs(limit=len(films)), len(films))):
                self._succeed(job)
            deadline = time.monotonic() + 30 + len(films)
            while len(self.filed) < _OBJECTS_A_FILM * len(films):
                assert time.monotonic() < deadline, "the PACS did not get every result"
                time.sleep(0.005)

        return self.timed(work)

    def _fetch(self, path: str) -> None:
        """A page, with the scripts, styles and pictures that it names."""
        page = self.stack.http.get(path, follow_redirects=True).raise_for_status().text
        for address in set(re.findall(r'<(?:img|script|link)\b[^>]*?\s(?:src|href)="(/[^"]+)"', page)):
            self.stack.http.get(html.unescape(address)).raise_for_status()

    def _page(self, path: str) -> Cost:
        return self.timed(lambda: self._fetch(path))

    def _film_page(self, job: str) -> Cost:
        def work() -> None:
            self._fetch(f"/films/{job}")
            self.client.get(f"/view/jobs/{job}")
            self.client.get(f"/view/jobs/{job}/0/0/0.png", low=0, high=2**14)

        return self.timed(work)

    def _unit_page(self, review: dict) -> Cost:
        def work() -> None:
            self._fetch(f"/units/{review['unit_id']}")
            self.client.get(f"/v1/series/{review['series']}/charts")

        return self.timed(work)
