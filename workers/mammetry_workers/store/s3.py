"""The store of a cluster: MinIO, or anything else that answers plain S3 calls."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, cast
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error

from mammetry_workers.settings import Settings
from mammetry_workers.store.base import Store, missing, unavailable

_PART = 5 * 2**20  # the least that S3 allows, so that sending starts early and overlaps reading
_IN_MEMORY = 128 * 2**20


class S3Store(Store):
    def __init__(self, settings: Settings) -> None:
        endpoint = urlsplit(str(settings.s3_endpoint))
        self._bucket = settings.s3_bucket
        # The client's own pool waits five minutes for an answer.
        self._pool = urllib3.PoolManager(
            timeout=urllib3.Timeout(connect=3, read=15),
            retries=urllib3.Retry(total=1, redirect=False),
            maxsize=settings.http_threads,
        )
        self._client = Minio(
            endpoint=endpoint.netloc,
            access_key=settings.s3_access_key,
            secret_key=settings.s3_secret_key.get_secret_value() if settings.s3_secret_key else None,
            secure=endpoint.scheme == "https",
            region=settings.s3_region,
            http_client=self._pool,
        )

    def prepare(self) -> None:
        with _outages():
            try:
                if not self._client.bucket_exists(self._bucket):
                    self._client.make_bucket(self._bucket)
            except S3Error as error:
                if error.code != "BucketAlreadyOwnedByYou":
                    raise

    def check(self) -> None:
        with _outages():
            if not self._client.bucket_exists(self._bucket):
                raise unavailable(f"there is no bucket {self._bucket}")

    def put(self, key: str, content: bytes | BinaryIO) -> None:
        stream, length = (io.BytesIO(content), len(content)) if isinstance(content, bytes) else (content, -1)
        with _outages():
            self._client.put_object(self._bucket, key, stream, length, part_size=_PART)

    def open(self, key: str) -> BinaryIO:
        with _outages(), ExitStack() as on_failure:
            with self._client.get_object(self._bucket, key) as response:
                copy = on_failure.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY))
                shutil.copyfileobj(response, copy, 2**20)
            copy.seek(0)
            on_failure.pop_all()
            return cast(BinaryIO, copy)

    def keys(self, prefix: str) -> list[str]:
        with _outages():
            found = self._client.list_objects(self._bucket, f"{prefix}/", recursive=True)
            return [str(item.object_name) for item in found]

    def remove(self, prefix: str) -> None:
        with _outages():
            for key in self.keys(prefix):
                self._client.remove_object(self._bucket, key)

    def close(self) -> None:
        self._pool.clear()


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except S3Error as error:
        raise (missing() if error.code == "NoSuchKey" else unavailable(f"it answered {error.code}")) from None
    except (MinioException, urllib3.exceptions.HTTPError) as error:
        raise unavailable("it does not answer") from error
    except OSError as error:
        raise unavailable(error.strerror or type(error).__name__) from error
