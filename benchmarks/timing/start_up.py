"""What a user waits for before the first result."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks.service.rig import deployment
from benchmarks.timing.commands import command
from benchmarks.timing.inputs import Inputs
from benchmarks.timing.meter import MAMMETRY, Cost, measure, run


def command_cases(inputs: Inputs, cache: Path) -> dict[str, Callable[[], Cost]]:
    """``cache`` starts empty, as numba's is after installation, and the search finds what scoring left."""
    film, at, _ = inputs.search
    score, match = ("score", inputs.tormam, "--phantom", inputs.phantom), ("match", film, "--at", at)
    new = {"NUMBA_CACHE_DIR": str(cache)}
    return {
        "`mammetry --help`": lambda: command("--help"),
        "`import mammetry`": lambda: measure(lambda: run(MAMMETRY[0], "-c", "import mammetry")),
        "First `mammetry score` after installation": lambda: command(*score, **new),
        "The second": lambda: command(*score, **new),
        "First `mammetry match`, after that": lambda: command(*match, **new),
        "The second match": lambda: command(*match, **new),
    }


def service_cases(inputs: Inputs, exits: ExitStack) -> dict[str, Callable[[], Cost]]:
    """An embedded service, whose workers are as new as a cluster's, with numba's cache full."""
    started = []
    film, at, _ = inputs.search

    def job(path: Path, **options: str) -> Cost:
        ((stack, _),) = started
        stack.http.put("/v1/phantoms/tormam", content=(inputs.phantom / "phantom.json").read_bytes())
        return measure(lambda: stack.result(stack.send(path.read_bytes(), **options)), stack.api.popen.pid)

    def serve() -> Cost:
        return measure(lambda: started.append(exits.enter_context(deployment(cluster=False))))

    return {
        "`mammetry serve`, until every worker is ready": serve,
        "First TOR(MAM) job on a new worker": lambda: job(inputs.tormam, phantom="tormam"),
        "First ACR job": lambda: job(inputs.acr, phantom="acr-dm"),
        "First flat-field job": lambda: job(inputs.flat, phantom="flat"),
        "First search": lambda: job(film, at=at),
    }
