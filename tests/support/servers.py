"""Real Redis, MinIO and PostgreSQL, on loopback and free ports, that a test can kill and start again."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import httpx
import pg8000.native
import psutil
import pytest
import redis

TOOLS = Path(__file__).resolve().parents[2] / ".tools/bin"
MEMORY = Path("/dev/shm")
MAKE_SERVERS = "install micromamba and run `make servers`"


def require(program, how=MAKE_SERVERS):
    """The program's path. Without it a test is skipped, or fails if CI=true."""
    if found := shutil.which(program, path=f"{TOOLS}{os.pathsep}{os.environ.get('PATH', '')}"):
        return Path(found)
    message = f"{program} is not installed: {how}"
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(message)
    pytest.skip(message)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=60):
    """The first true value of ``condition()``."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


class Process:
    """A program in a process group of its own, with its output in a log."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], log, options
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self.command, stdout=log, stderr=log, start_new_session=True, **self.options
            )
        eventually(self._ready_or_dead, 120)
        return self

    def answers(self):
        return True

    @property
    def running(self):
        return self.popen is not None and self.popen.poll() is None

    def children(self):
        return psutil.Process(self.popen.pid).children(recursive=True) if self.running else []

    def signal_all(self, number):
        """PostgreSQL's children leave its group, so each is signalled by itself."""
        if self.running:
            for process in [psutil.Process(self.popen.pid), *self.children()]:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)

    def kill(self):
        """kill -9 of it and all its children."""
        self.signal_all(signal.SIGSTOP)
        children = self.children()
        self.signal_all(signal.SIGKILL)
        if self.popen:
            self.popen.wait()
        eventually(lambda: not any(map(is_alive, children)))

    def _ready_or_dead(self):
        assert self.running, f"{self.command[0]} stopped:\n{self.log.read_text()[-3000:]}"
        return self.answers()


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Server(Process):
    """As a context manager it runs in a temporary folder. Its data outlasts ``kill`` and ``start``.

    Only a power cut would show that the data is not flushed to a disk, so only benchmarks pay for that.
    """

    def __init__(self, on_disk=False):
        super().__init__([], None)
        self.on_disk = on_disk

    def __enter__(self):
        self.port, self.password = free_port(), secrets.token_hex(12)
        in_memory = not self.on_disk and MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2**32
        self.folder = Path(tempfile.mkdtemp(prefix="mammetry-test-", dir=MEMORY if in_memory else None))
        try:
            self.set_up()
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def run_as(self, *command, **options):
        super().__init__(command, self.folder / "log", cwd=self.folder, **options)


class Redis(Server):
    """It keeps nothing on disk, so a restart loses every message."""

    def set_up(self):
        self.run_as(require("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", "")
        self._numbers = itertools.cycle(range(16))

    def client(self, number=0):
        return redis.Redis("127.0.0.1", self.port, number, retry=None)

    def answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()

    def fresh(self):
        """The settings for an empty database of its own."""
        with self.client(number := next(self._numbers)) as client:
            client.flushdb()
        return {"MAMMETRY_BROKER_URL": f"redis://127.0.0.1:{self.port}/{number}"}


class Minio(Server):
    def set_up(self):
        quiet = dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
        login = {"MINIO_ROOT_USER": "mammetry", "MINIO_ROOT_PASSWORD": self.password}
        self.run_as(
            *(require("minio"), "server", "--quiet", "--address", f"127.0.0.1:{self.port}", "data"),
            env={"HOME": str(self.folder), **quiet, **login},
        )

    def answers(self):
        with suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{self.port}/minio/health/cluster"
            return httpx.get(url, trust_env=False, verify=False).is_success

    def fresh(self):
        """The settings for a bucket that does not exist yet."""
        return {
            "MAMMETRY_S3_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "MAMMETRY_S3_ACCESS_KEY": "mammetry",
            "MAMMETRY_S3_SECRET_KEY": self.password,
            "MAMMETRY_S3_BUCKET": f"test-{secrets.token_hex(6)}",
        }


class Postgres(Server):
    def set_up(self):
        initdb, postgres = require("initdb"), require("postgres")
        (self.folder / "password").write_text(self.password)
        prefix, options = _not_as_root(self.folder)
        login = ["--username", "mammetry", "--pwfile", "password", "--auth", "scram-sha-256"]
        subprocess.run(
            [*prefix, initdb, "--no-sync", "--encoding", "UTF8", "--no-locale", *login, "data"],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        listen = ["-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.run_as(*prefix, postgres, "-D", "data", *listen, f"--fsync={self.on_disk}", **options)

    def __exit__(self, *_):
        if self.running:  # unlike kill -9, this frees its shared memory
            self.signal_all(signal.SIGCONT)
            self.popen.send_signal(signal.SIGQUIT)
            self.popen.wait()
        super().__exit__()

    def sql(self, statement, database="postgres"):
        login = {"password": self.password, "database": database, "ssl_context": False}
        with pg8000.native.Connection("mammetry", "127.0.0.1", port=self.port, **login) as connection:
            return connection.run(statement)

    def answers(self):
        ready = [require("pg_isready"), "--quiet", "--host", "127.0.0.1", "--port", str(self.port)]
        return subprocess.run([*ready, "--username", "mammetry"], check=False).returncode == 0

    def fresh(self):
        """The settings for an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        self.sql(f"CREATE DATABASE {name}")
        return {
            "MAMMETRY_DATABASE_URL": f"postgresql://mammetry:{self.password}@127.0.0.1:{self.port}/{name}"
        }


def _not_as_root(folder):
    """PostgreSQL refuses to be root. In a user namespace it is not, and can still reach root's files."""
    if os.geteuid() != 0:
        return [], {}
    if unshare := _user_namespace():
        return unshare, {}
    shutil.chown(folder, "nobody")
    return [], {"user": "nobody"}


@cache
def _user_namespace():
    command = ["unshare", "--map-user=1", "--map-group=1"]
    works = shutil.which("unshare") and not subprocess.run([*command, "true"], capture_output=True).returncode
    return command if works else None
