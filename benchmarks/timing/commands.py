"""Whole commands, from the start of Python to its end."""

from benchmarks.timing.inputs import BASELINE
from benchmarks.timing.meter import MAMMETRY, Cost, measure, run
from benchmarks.timing.tables import Features


def command(*words: object, **env: str) -> Cost:
    return measure(lambda: run(*MAMMETRY, *words, **env))


FEATURES: Features = {
    "Enrol": lambda i: command("enrol", i.reference[0], "--regions", i.reference[1], "--out", i.out),
    "Score TOR(MAM)": lambda i: command("score", i.tormam, "--phantom", i.phantom),
    "Score ACR": lambda i: command("score", i.acr, "--phantom", "acr-dm"),
    "Score flat": lambda i: command("score", i.flat, "--phantom", "flat"),
    "Recognise": lambda i: command("score", i.acr, "--phantom", i.phantom, "--phantom", "flat"),
    "Batch": lambda i: command("score", *i.batch, "--phantom", i.phantom),
    "Calibrate": lambda i: command("calibrate", i.readings, i.results),
    "Match": lambda i: command("match", i.search[0], "--at", i.search[1]),
    "Explain": lambda i: command("explain", i.search[0], "--at", i.search[1], "--to", i.search[2]),
    "Trend": lambda i: command(
        "trend", *i.batch, "--phantom", i.phantom, "--baseline", BASELINE, "--out", i.out
    ),
    "PDF report": lambda i: command("score", i.tormam, "--phantom", i.phantom, "--pdf", "--out", i.out),
}
