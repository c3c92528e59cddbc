"""What monitoring has stored must keep opening, and keep naming the same units and series."""

import json
from pathlib import Path

from mammetry.trending import Identity, Setup
from mammetry.trends import Baseline, Judgement, Limits, Observation, judge
from mammetry_workers.monitoring.units import digest

STORED = json.loads((Path(__file__).parents[1] / "formats/monitoring-1.json").read_text())


def test_stored_records_open_and_mean_the_same():
    again = judge(
        Observation(**STORED["observation"]), Baseline(**STORED["baseline"]), Limits(**STORED["limits"])
    )
    stored = Judgement(**STORED["judgement"])
    assert (again.verdict, again.percent, again.moved) == ("action", stored.percent, stored.moved)


def test_units_and_series_keep_their_keys():
    assert digest(Identity(**STORED["identity"]).key) == STORED["unit_key"]
    assert digest(1, Setup(**STORED["setup"]).key) == STORED["series_key"]
