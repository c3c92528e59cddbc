import os
import re
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.servers import Process, eventually, is_alive, require

ROOT = Path(__file__).parents[2]


@dataclass
class Deployment:
    url: str
    token: str
    workers: int
    settings: dict


@contextmanager
def started(command, folder, announcement):
    """A program, once it has printed the announcement. At the end it must stop cleanly, and leave nothing."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAMMETRY_")}
    process = Process(command, folder / "log", env=env | {"MAMMETRY_SCORING_SLOTS": "1"}).start()
    try:
        eventually(lambda: re.search(announcement, process.log.read_text()) or not process.running, 200)
        assert process.running, process.log.read_text()
        yield process.log.read_text()
        children = process.children()
        process.popen.terminate()
        assert process.popen.wait(90) == 0
        eventually(lambda: not any(map(is_alive, children)))
    finally:
        process.kill()


@pytest.fixture(scope="module", params=["embedded", "cluster"])
def deployment(request, tmp_path_factory):
    """A bare `mammetry serve`, and then what `make cluster` starts: docker-compose.yml as plain processes."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "embedded":
        serve = [sys.executable, "-m", "mammetry_api", "serve", "--port", "0", "--data", folder / "data"]
        with started(serve, folder, r"mmt_\w+\n") as said:
            url, token = re.search(r"http://127\.0\.0\.1:\d+", said)[0], re.search(r"mmt_\w+", said)[0]
            yield Deployment(url, token, 1, {"MAMMETRY_DATA": str(folder / "data")})
        return
    for program in ("docker-compose", "postgres", "redis-server", "minio"):
        require(program)
    require("curl", "apt-get install curl")
    cluster = [sys.executable, ROOT / "deploy/cluster.py", "--port", "0", "--folder", folder / "cluster"]
    with started(cluster, folder, "env.sh"):
        settings = dict(re.findall(r"export (\w+)='?([^'\n]*)", (folder / "cluster/env.sh").read_text()))
        yield Deployment(settings["MAMMETRY_URL"], settings["MAMMETRY_TOKEN"], 2, settings)
