"""Celery on Redis. A message holds a job's id, and means "there is one more task in this queue".

The worker that receives it takes the queue's oldest task from the database. So a message that is lost costs
only time, one that is repeated costs one query, and a task that is put back goes to the front.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from mammetry_workers.errors import Unavailable

TASK = "mammetry.run"
_REST_SECONDS = 1.0


class Broker:
    def __init__(self, url: str) -> None:
        from celery import Celery  # the embedded service never needs it

        self._app = Celery("mammetry", broker=url, set_as_current=False, fixups=[])
        self._app.conf.update(
            task_ignore_result=True,
            task_acks_late=True,
            task_publish_retry=False,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=True,  # without it, workers stop consuming when Redis restarts
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={
                "socket_timeout": 5,
                "socket_connect_timeout": 2,
                "socket_keepalive": True,
            },
        )
        if url.startswith("rediss:") and "ssl_cert_reqs" not in url:  # Kombu would trust any certificate
            self._app.conf.broker_use_ssl = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
        self._lock = threading.Lock()
        self._connection: Any = None
        self._failed_at = -_REST_SECONDS

    def publish(self, queue: str, job_ids: Sequence[str]) -> None:
        with self._connected() as connection:
            for job_id in job_ids:
                self._app.send_task(TASK, [job_id], queue=queue, connection=connection, ignore_result=True)

    def length(self, queue: str) -> int:
        with self._connected() as connection:
            return int(connection.default_channel.client.llen(queue))

    def check(self) -> None:
        with self._connected() as connection:
            connection.default_channel.client.ping()

    def consume(self, queue: str, name: str, on_message: Callable[[], object]) -> None:
        """Be a Celery worker that takes one message at a time, for as long as this process lives."""

        def run(job_id: str) -> None:
            on_message()

        self._app.task(run, name=TASK, shared=False)
        self._app.set_current()
        from celery.app.trace import setup_worker_optimizations

        setup_worker_optimizations(self._app, name)
        self._app.WorkController(
            hostname=name,
            queues=[queue],
            pool_cls="solo",
            concurrency=1,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """The one connection. After a failure, callers are refused at once for a moment, so none queue up."""
        from kombu.exceptions import KombuError
        from redis import RedisError

        unavailable = Unavailable("broker_unavailable", "The broker is unavailable: Redis does not answer.")
        with self._lock:
            if time.monotonic() < self._failed_at + _REST_SECONDS:
                raise unavailable
            try:
                if self._connection is None:
                    options = {"max_retries": 0, "socket_timeout": 1, "socket_connect_timeout": 1}
                    self._connection = self._app.connection_for_write(transport_options=options)
                yield self._connection
            except (KombuError, RedisError, OSError) as error:
                self._disconnect()
                self._failed_at = time.monotonic()
                raise unavailable from error

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.collect()
            self._connection = None
