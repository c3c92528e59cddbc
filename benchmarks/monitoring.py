"""How quickly the web app answers with 100 units and 10 years of daily results.

The results are simulated numbers, judged by the real rules and written straight into the tables.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import click
import numpy as np
import sqlalchemy as sa

from mammetry.trending import Identity, Setup
from mammetry.trends import Limits, Observation, judge_all, make_baseline
from mammetry_api.http import create_app
from mammetry_workers.access import Role, tokens
from mammetry_workers.monitoring import ledger, standards, tables, units
from mammetry_workers.monitoring.clock import local
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings

SETUP = Setup(
    phantom="tormam", phantom_kind="tormam", phantom_id="0" * 16, intent="raw", algorithm_version="1"
)
USUAL = {
    "quality_index": 41.0,
    "snr": 62.0,
    "cnr": 2.3,
    "noise": 1.6,
    "sharpness": 3.1,
    "contrast": 3.7,
    "mas": 80.0,
    "pixel_value": 510.0,
    "organ_dose": 1.2,
}


def history(days: int) -> list[Observation]:
    scatter = np.random.default_rng(0).lognormal(0, 0.015, (days, len(USUAL))) * list(USUAL.values())
    start = local() - timedelta(days - 1, hours=1)
    return [
        Observation(
            taken_at=start + timedelta(day),
            values={**dict(zip(USUAL, row, strict=True)), "kvp": 28.0, "thickness": 45.0},
            beam="28 kV, tungsten/rhodium",
            software=f"{1 + day // 900}.0",
        )
        for day, row in enumerate(scatter.tolist())
    ]


def fill(service: Service, count: int, days: int) -> None:
    """Every unit gets the same numbers, and nothing is signed off, which is the slowest case."""
    films = history(days)
    baseline = make_baseline(films[:10])
    judged = judge_all([("", film) for film in films], baseline, (), Limits())
    rows = [ledger.point_values(point.observation, point.judgement) for point in judged]
    with service.database.write() as tx:
        owners = []
        for number in range(count):
            unit = units.register(tx, Identity(serial_number=str(number), station_name=f"Room {number + 1}"))
            series = ledger.open_series(tx, int(unit or 0), SETUP)
            chosen = standards.add_baseline(tx, series, baseline, {}, "Commissioning.", "benchmark")
            limits = standards.load(tx, series).current_limits.id
            owners.append({"series_id": series, "baseline_id": chosen, "limits_id": limits})
        for day, row in enumerate(rows):  # day by day, so that a unit's rows lie scattered as in real use
            daily = [{**row, **owner, "fingerprint": f"{day} {owner['series_id']}"} for owner in owners]
            tx.execute(sa.insert(tables.points), daily)
        for owner in owners:
            ledger.summarise(tx, owner["series_id"])


def add_film(service: Service, film: Observation) -> None:
    with service.database.write() as tx:
        point = ledger.add_point(tx, film, str(time.monotonic_ns()), None)
        ledger.place(tx, point, 1, film.taken_at)


def timed(name: str, action: Callable[[int], object], runs: int) -> None:
    times, processor = [], []
    for run in range(runs + 1):
        start, used = time.perf_counter(), time.process_time()
        action(run)
        times.append(1000 * (time.perf_counter() - start))
        processor.append(1000 * (time.process_time() - used))
    figures = (
        f"{summary(each[1:]):,.0f}" for each in (times, processor) for summary in (statistics.median, max)
    )
    print(f"| {name} | {' | '.join(figures)} |", flush=True)


@click.command(help=__doc__)
@click.option("--quick", is_flag=True, help="A smoke run.")
def main(quick: bool) -> None:
    count, days, runs = (3, 40, 1) if quick else (100, 3652, 9)
    with tempfile.TemporaryDirectory() as folder, Service.open(Settings.load(data=Path(folder))) as service:
        fill(service, count, days)
        client = create_app(service).test_client()
        headers = {
            "Authorization": f"Bearer {tokens.create(service, 'benchmark', Role.ADMIN, by='benchmark')}"
        }

        def get(path: str) -> Callable[[int], None]:
            """Each run asks for another unit."""

            def fetch(run: int) -> None:
                assert client.get(path.format(1 + run * 7 % count), headers=headers).status_code == 200

            return fetch

        year = (local() - timedelta(366)).date()
        print(f"{count} units, {count * days:,} results, {service.database.engine.dialect.name}\n")
        print(f"| Request | Median, ms | Slowest, ms | Median CPU, ms | Most CPU, ms |\n{'|---' * 5}|")
        timed("Overview", get("/"), runs)
        timed("A unit's page", get("/units/{}"), runs)
        timed("Its charts, for a year", get(f"/v1/series/{{}}/charts?since={year}"), runs)
        timed("Its charts, for ten years", get("/v1/series/{}/charts"), runs)
        timed("A film's page", get("/points/{}"), runs)
        latest = history(days)[-1]
        timed("Judging and storing a new film", lambda _: add_film(service, latest), runs)
        timed("CSV of ten years", get("/v1/units/{}/report.csv"), min(runs, 3))
        timed("PDF of a year", get(f"/v1/units/{{}}/report.pdf?since={year}"), min(runs, 3))
        timed("PDF of ten years", get("/v1/units/{}/report.pdf"), 1)


if __name__ == "__main__":
    main()
