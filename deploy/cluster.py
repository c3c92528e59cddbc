"""Run docker-compose.yml as plain processes on loopback, with no Docker.

Commands, settings and health checks are the compose file's own. Only host names, ports and folders change.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PATH = os.pathsep.join([str(Path(sys.executable).parent), str(ROOT / ".tools/bin"), os.environ["PATH"]])
# The shell's own settings for these programs, and its proxy, would not reach a container either.
FOREIGN = re.compile(r"(MAMMETRY_|MINIO_|PG|REDIS).*|.*_PROXY", re.IGNORECASE)
INHERITED = {name: value for name, value in os.environ.items() if not FOREIGN.fullmatch(name)}
PATIENCE = 180


@dataclass
class Container:
    """One service of the compose file, moved to this host."""

    name: str
    folder: Path
    command: list[str]
    check: list[str]
    environment: dict[str, str]

    @classmethod
    def on_host(cls, name: str, service: dict[str, Any], folder: Path, moves: dict[str, str]) -> "Container":
        moves = moves | {volume["target"]: str(folder) for volume in service["volumes"]}
        old = re.compile("|".join(rf"(?<!\w){re.escape(text)}\b" for text in moves))

        def moved(text: str) -> str:
            return old.sub(lambda found: moves[found[0]], text)

        return cls(
            name,
            folder,
            command=[moved(word) for word in service["command"]],
            check=[moved(word) for word in service["healthcheck"]["test"][1:]],
            environment={key: moved(value) for key, value in service["environment"].items() if value},
        )

    def start(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
        self.folder.mkdir(exist_ok=True)
        with self.log.open("ab") as log:
            return subprocess.Popen(
                command,
                env={**INHERITED, "PATH": PATH, **self.environment},
                **{"stdout": log, "stderr": log, "cwd": self.folder, "start_new_session": True, **options},
            )

    def wait_until_healthy(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.start(self.check, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait():
            if process.poll() is not None or time.monotonic() > deadline:
                raise self.failure("did not start")
            time.sleep(0.3)

    def failure(self, what: str) -> SystemExit:
        return SystemExit(f"{self.name} {what}. {self.log} ends:\n{self.log.read_text()[-2000:]}")

    @property
    def log(self) -> Path:
        return self.folder.with_suffix(".log")


def containers(folder: Path, port: int, workers: int) -> list[Container]:
    """The stack, in the order in which it starts."""
    secrets = folder / "secrets.env"
    subprocess.run(
        [sys.executable, ROOT / "deploy/make_secrets.py", secrets], check=True, capture_output=True
    )
    asked = [program("docker-compose"), "--env-file", str(secrets), "config", "--format", "json"]
    compose = json.loads(subprocess.run(asked, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)
    moves = {"0.0.0.0": "127.0.0.1", "/etc/mammetry/site.toml": compose["configs"]["site"]["file"]}
    with ExitStack() as held:
        for host, inside in {"postgres": 5432, "redis": 6379, "minio": 9000, "api": 8000}.items():
            spare = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            outside = port if host == "api" and port else spare
            moves |= {f"{host}:{inside}": f"127.0.0.1:{outside}", str(inside): str(outside)}
    names = ["postgres", "redis", "minio", "api", *(f"worker-{n + 1}" for n in range(workers))]
    return [
        Container.on_host(name, compose["services"][name.partition("-")[0]], folder / name, moves)
        for name in names
    ]


def prepare_postgres(postgres: Container) -> None:
    """Do what the entry point of PostgreSQL's image does."""
    # PostgreSQL refuses to be root. In a user namespace of its own it is not, and can still reach its folder.
    not_root = [program("unshare"), "--map-user=1", "--map-group=1"] if os.geteuid() == 0 else []
    postgres.command = [*not_root, *postgres.command, "-c", "unix_socket_directories="]
    script = """test -e "$PGDATA/PG_VERSION" || {
        umask 077 && echo "$POSTGRES_PASSWORD" > password &&
        initdb --username "$POSTGRES_USER" --pwfile password --auth scram-sha-256 --encoding UTF8 &&
        rm password && echo "CREATE DATABASE $POSTGRES_DB" | postgres --single postgres; }"""
    if postgres.start([*not_root, "sh", "-c", script]).wait():
        raise postgres.failure("could not be set up")


def program(name: str) -> str:
    return shutil.which(name, path=PATH) or sys.exit(
        f"{name} is missing. `make servers` fetches the servers."
    )


def stop(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(40)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run(stack: list[Container], folder: Path) -> None:
    for container in stack:
        program(container.command[0])
        program(container.check[0])
    prepare_postgres(stack[0])
    running: list[tuple[Container, subprocess.Popen[bytes]]] = []
    with ExitStack() as stopping:
        for stage in (stack[:3], stack[3:4], stack[4:]):
            processes: list[subprocess.Popen[bytes]] = []
            stopping.callback(stop, processes)
            processes.extend(container.start(container.command) for container in stage)
            running += zip(stage, processes, strict=True)
            for container, process in zip(stage, processes, strict=True):
                container.wait_until_healthy(process)
        announce(stack[3], folder / "env.sh")
        while True:
            time.sleep(1)
            for container, process in running:
                if process.poll() is not None:
                    raise container.failure("stopped")


def announce(api: Container, file: Path) -> None:
    url = f"http://127.0.0.1:{api.command[-1]}"
    settings = {**api.environment, "MAMMETRY_URL": url}
    file.write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()))
    print(f"Mammetry is at {url}. Its logs are in {file.parent}. Ctrl-C stops it.")
    print(f"For its token and settings in another shell: . {shlex.quote(str(file))}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--folder", type=Path, default=ROOT / ".cluster", help="for data, secrets and logs")
    parser.add_argument("--port", type=int, default=8000, help="of the API, or 0 for any free one")
    parser.add_argument("--workers", type=int, default=2, help="how many to start")
    options = parser.parse_args()
    folder = options.folder.resolve()
    os.umask(0o077)
    folder.mkdir(parents=True, exist_ok=True)
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit())
    run(containers(folder, options.port, options.workers), folder)


if __name__ == "__main__":
    main()
