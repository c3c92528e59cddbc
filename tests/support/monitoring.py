"""Small simulated films, sent through a site's API as a unit would send them."""

import io
from datetime import datetime, timedelta
from functools import cache

import pypdf
import pytest

from mammetry import simulation
from mammetry_workers.monitoring.clock import local

TODAY = local().replace(hour=0, minute=0, second=1, microsecond=0)


@pytest.fixture(autouse=True)
def no_flat_plots(monkeypatch):
    """Plotting a flat field's noise takes ten times as long as scoring it, and is tested elsewhere."""
    monkeypatch.setattr("mammetry.reports.flat.flat_files", lambda *_: {})


@cache
def _shot(seed, dose):
    return simulation.expose(simulation.flat_block(), seed=seed, dose=dose, field=(60, 70))


def day(number) -> datetime:
    """Day 30 is today."""
    return TODAY + timedelta(number - 30)


def flat_film(number, dose=1.0, **tags):
    """The plain block, as exposed on that day."""
    return _shot(number, dose).dicom(**{"unit": "Room 1", "acquired_at": day(number), **tags})


def pdf_text(data):
    return " ".join(" ".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages).split())


class Desk:
    """What a physicist does through the API."""

    def __init__(self, site):
        self.site, self.service, self.client = site, site.service, site.client()

    def call(self, method, path, body=None, status=200):
        response = self.client.open(path, method=method, json=body)
        assert response.status_code == status, response.text
        return response.json if response.is_json else response.data

    def get(self, path):
        return self.call("GET", path)

    def send(self, film, **options):
        """The finished job of a film."""
        job = self.client.post("/v1/jobs", query_string={"phantom": "flat", **options}, data=film).json
        self.site.drain()
        return self.get(f"/v1/jobs/{job['id']}")

    def review(self, job):
        return self.get(f"/v1/jobs/{job['id']}/review")

    def series(self):
        return self.get("/v1/series")["items"]

    def set_baseline(self, jobs, reason="Commissioning", status=200):
        body = {"jobs": [job["id"] for job in jobs], "reason": reason}
        return self.call("PUT", f"/v1/series/{self.review(jobs[0])['series']}/baseline", body, status)

    def commission(self, days=range(10), **tags):
        """Send some days' films, and make them the baseline."""
        jobs = [self.send(flat_film(number, **tags)) for number in days]
        self.set_baseline(jobs)
        return jobs
