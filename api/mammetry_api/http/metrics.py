"""Prometheus metrics, and a log line for each request."""

import time
from collections.abc import Iterator, Mapping

import structlog
from flask import Flask, current_app, g, request
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from werkzeug.wrappers import Response

from mammetry_api.http.context import service
from mammetry_workers import jobs
from mammetry_workers.errors import Unavailable

_log = structlog.get_logger()


def install(app: Flask) -> None:
    registry = app.extensions["mammetry.metrics"] = CollectorRegistry()
    registry.register(_JobTable())
    ProcessCollector(registry=registry)
    seconds = Histogram(
        "mammetry_http_request_seconds",
        "Time to answer a request.",
        ["method", "route", "status"],
        buckets=(0.01, 0.05, 0.25, 1, 5, 30),
        registry=registry,
    )

    @app.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def finish(response: Response) -> Response:
        # The rule stands for the URL, which could hold anything that a sender typed.
        method, route = (request.method, request.url_rule.rule) if request.url_rule else ("", "")
        took = time.perf_counter() - g.get("started", time.perf_counter())
        seconds.labels(method, route, response.status_code).observe(took)
        say = _log.info if method != "GET" or response.status_code >= 400 else _log.debug
        say("request", method=method, route=route, status=response.status_code, ms=round(took * 1000))
        return response


def exposition() -> bytes:
    return generate_latest(current_app.extensions["mammetry.metrics"])


class _JobTable(Collector):
    """The whole deployment's figures, which are the same from every API process."""

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("mammetry_database_up", "Whether the job table could be read.")
        try:
            statistics, slots = jobs.statistics(service()), jobs.live_workers(service())
        except Unavailable:
            up.add_metric([], 0)
        else:
            up.add_metric([], 1)
            yield _gauge("worker_slots", "Workers ready to take a job.", "queue", slots)
            yield from _families(statistics)
        yield up


def _families(statistics: jobs.Statistics) -> Iterator[Metric]:
    for name, field, meaning in (
        ("queue_depth", "queued", "Jobs, and parts of searches, that are waiting."),
        ("queue_running", "running", "Jobs, and parts of searches, that are running."),
        ("queue_oldest_seconds", "oldest_seconds", "How long the oldest has waited."),
    ):
        yield _gauge(name, meaning, "queue", {q: getattr(s, field) for q, s in statistics.queues.items()})
    yield _gauge("deliveries", "Webhooks, mails and DICOM results.", "state", statistics.deliveries)
    ended = CounterMetricFamily(
        "mammetry_jobs", "Jobs that have ended.", labels=["analysis", "state", "code"]
    )
    for outcome in statistics.outcomes:
        ended.add_metric([outcome.analysis, outcome.state, outcome.code], outcome.count)
    yield ended
    took = HistogramMetricFamily(
        "mammetry_job_seconds", "Run time of jobs that succeeded.", labels=["analysis"]
    )
    for analysis, durations in statistics.durations.items():
        buckets = [(str(bound), count) for bound, count in durations.buckets]
        took.add_metric([analysis], [*buckets, ("+Inf", durations.count)], durations.seconds)
    yield took


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"mammetry_{name}", meaning, labels=[label])
    for labelled, value in values.items():
        gauge.add_metric([labelled], value)
    return gauge
