"""A database that an earlier release wrote keeps opening."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mammetry_workers import jobs, phantoms
from mammetry_workers.jobs import protocol
from mammetry_workers.service import DATABASE_FILE, Service
from mammetry_workers.settings import Settings

SAMPLES = sorted(Path(__file__).parents[1].glob("formats/database-*.sql"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_a_stored_database_opens(sample, tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE_FILE)) as connection:
        connection.executescript(sample.read_text())
    with Service.open(Settings(data=tmp_path)) as service:
        queued, rejected, scored = jobs.page(service).items
        assert (scored.phantom, scored.verdict, scored.summary["passed"]) == ("ours", "no_baseline", True)
        assert [(each.destination, each.state) for each in scored.deliveries] == [("hook", "pending")]
        assert (rejected.request.name, rejected.error.code) == ("qc", "empty")
        assert queued.request.options.at == ((1, 2),)
        assert protocol.claim(service, "matching").job == queued.id
        assert phantoms.load(service, "ours").id == phantoms.find(service, "ours").id
