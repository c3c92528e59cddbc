"""Listing and polling as the job table grows, and what one job costs each part of a cluster."""

import statistics
from datetime import timedelta
from functools import partial

import click
import psutil
import sqlalchemy as sa

from benchmarks.clusters import header, row
from benchmarks.service.latency import expose
from benchmarks.service.rig import deployment, quick_option, seconds
from mammetry.enrolment import enrol
from mammetry_workers import phantoms
from mammetry_workers.database import new_id
from mammetry_workers.jobs.tables import jobs
from tests.support.servers import Process
from tests.support.stack import Stack, small_film


def grow(stack: Stack, model_id: str, first: int, last: int) -> None:
    """Add older copies of a finished job. One in 500 is failed."""
    with stack.service.database.write() as tx:
        model = tx.execute(sa.select(jobs).where(jobs.c.id == model_id)).one()._asdict()
        del model["number"]
        for start in range(first, last, 1000):
            copies = [
                model
                | {
                    "id": new_id(),
                    "fingerprint": new_id(),
                    "state": "succeeded" if age % 500 else "failed",
                    "created_at": model["created_at"] - timedelta(minutes=age),
                }
                for age in range(start, min(start + 1000, last))
            ]
            tx.execute(sa.insert(jobs).returning(jobs.c.number), copies)
        if tx.dialect.name == "postgresql":
            tx.exec_driver_sql("ANALYZE jobs")  # as autovacuum soon would


def queries(stack: Stack, job_id: str) -> dict[str, float]:
    def get(url: str) -> None:
        stack.http.get(url).raise_for_status()

    with stack.service.database.read() as connection:
        deep = connection.execute(sa.select(jobs).order_by(jobs.c.created_at).offset(100).limit(1)).one()
    cursor = f"{deep.created_at.timestamp() * 1e6:.0f}-{deep.number}"
    urls = {
        "Poll a job": f"/v1/jobs/{job_id}",
        "First page of 50": "/v1/jobs?limit=50",
        "A page near the end": f"/v1/jobs?limit=50&cursor={cursor}",
        "A rare state": "/v1/jobs?limit=1&state=failed",
        "Two filters that match nothing": "/v1/jobs?state=rejected&analysis=match",
        "The same, the other way round": "/v1/jobs?state=succeeded&analysis=score",
        "Metrics": "/metrics",
    }
    return {name: statistics.median(seconds(get, url) for _ in range(31)) for name, url in urls.items()}


def listing(sizes: tuple[int, int]) -> None:
    columns = {}
    for name, cluster in (("SQLite", False), ("PostgreSQL", True)):
        with deployment(cluster, scoring_slots=0) as (stack, _):
            stack.result(job_id := stack.send(small_film()))
            for first, last in zip((1, *sizes), sizes, strict=False):
                grow(stack, job_id, first, last)
                columns[f"{name}, {last:,} jobs"] = queries(stack, job_id)
    header("Median ms", *columns)
    for query in next(iter(columns.values())):
        row(query, *(f"{1000 * column[query]:.1f}" for column in columns.values()))


def processor_seconds(process: Process) -> float:
    family = [psutil.Process(process.popen.pid), *process.children()]
    return sum(sum(member.cpu_times()[:4]) for member in family)


def costs(count: int) -> None:
    """Each job is uploaded, long-polled and fetched. A part saturates when its cost fills one core."""
    shot, films = expose(0), [expose(seed + 1).dicom() for seed in range(count)]
    with deployment(True, matching_slots=0) as (stack, (redis, minio, postgres)):
        phantoms.add(stack.service, "tormam", enrol(shot.film, shot.regions_csv()))
        parts = {
            "Worker": stack.workers[0],
            "API": stack.api,
            "PostgreSQL": postgres,
            "Redis": redis,
            "MinIO": minio,
        }
        send = partial(stack.send, analysis="score", phantom="tormam")
        stack.result(send(shot.dicom()))
        before = {name: processor_seconds(process) for name, process in parts.items()}
        for film in films:
            stack.result(send(film))
        used = {name: (processor_seconds(process) - before[name]) / count for name, process in parts.items()}
    header(
        "Scoring a 27 MB film",
        "Processor ms a job",
        "Jobs a second on one core",
        "Busy worker cores that fill it",
        "The same, if a job took 5 s",
    )
    for name, cost in used.items():
        cost = max(cost, 0.01 / count)  # the resolution of the kernel's count
        fills = ("" if name == "Worker" else f"{job / cost:.0f}" for job in (used["Worker"], 5))
        row(name, f"{1000 * cost:.1f}", f"{1 / cost:.0f}", *fills)


@click.command(help=__doc__)
@quick_option
def main(quick: bool) -> None:
    listing((1000, 2000) if quick else (1000, 100_000))
    costs(2 if quick else 20)


if __name__ == "__main__":
    main()
