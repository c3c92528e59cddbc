"""The checks behind ``mammetry doctor``. They create no database, bucket or data folder."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from mammetry.errors import MammetryError
from mammetry.records import Record
from mammetry_workers import jobs
from mammetry_workers.access import Role, tokens, users
from mammetry_workers.broker import Broker
from mammetry_workers.database import new_id
from mammetry_workers.database.migrate import current_revision, newest_revision
from mammetry_workers.dicom.config import dicom_config
from mammetry_workers.service import Service
from mammetry_workers.settings import Settings

_START = "Start `mammetry serve` with these settings."


class Finding(Record):
    check: str
    status: Literal["ok", "warning", "failed"]
    message: str
    fix: str = ""


def examine(data: Path | None = None, config: Path | None = None) -> Iterator[Finding]:
    yield _decoders()
    try:
        service = Service(Settings.load(data=data, config=config))
    except MammetryError as error:
        yield _failed("settings", error.message, "Correct the environment variable.")
        return
    with service:
        settings = service.settings
        yield _ok(
            "settings", "Embedded, with no broker." if settings.embedded else "A cluster, with a broker."
        )
        yield _site_file(service)
        yield _folder("data folder", settings.data, settings, "MAMMETRY_DATA")
        yield _folder("temporary folder", Path(tempfile.gettempdir()), settings, "TMPDIR")
        yield (database := _database(service))
        yield _store(service)
        if service.broker:
            yield _broker(service.broker)
        if database.status == "ok":
            yield _workers(service)
            yield _access(service)


def _decoders() -> Finding:
    from pydicom import uid
    from pydicom.pixels.decoders.base import get_decoder

    syntaxes = (uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless)
    if missing := [syntax.name for syntax in syntaxes if not get_decoder(syntax).is_available]:
        return _failed("decoders", f"None reads {'; '.join(missing)}.", "Reinstall Mammetry's dependencies.")
    return _ok("decoders", "JPEG lossless, JPEG-LS, JPEG 2000 and RLE.")


def _site_file(service: Service) -> Finding:
    try:
        destinations = ", ".join(service.site.destinations) or "none"
        dicom_config(service)
    except MammetryError as error:
        return _failed("site file", error.message, "Correct the file.")
    return _ok("site file", f"Destinations: {destinations}." if service.settings.config else "None is set.")


def _folder(check: str, folder: Path, settings: Settings, variable: str) -> Finding:
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return _failed(check, f"{folder} cannot be written.", f"Change its owner, or set {variable}.")
    free = shutil.disk_usage(nearest).free
    message = f"{folder} has {free / 2**30:.1f} GB free."
    if free < 2 * settings.max_upload_bytes:
        return _warning(check, message, f"Make room for two of the largest uploads, or set {variable}.")
    return _ok(check, message)


def _database(service: Service) -> Finding:
    url = service.database.engine.url
    place = str(url.database) if service.database.is_sqlite else f"PostgreSQL at {url.host}"
    try:
        absent = service.database.is_sqlite and not Path(place).exists()
        revision = None if absent else current_revision(service.database)
        if revision is None:
            return _warning("database", f"{place} has no tables yet.", _START)
        if revision < newest_revision():
            return _warning("database", f"{place} is from an earlier release.", f"Back it up. {_START}")
        if revision > newest_revision():
            return _failed("database", f"{place} is from a later release.", "Upgrade Mammetry.")
        with service.database.write():
            return _ok("database", f"{place} is up to date.")
    except MammetryError as error:
        return _failed(
            "database", error.message, "Check MAMMETRY_DATABASE_URL, and that the server is running."
        )


def _store(service: Service) -> Finding:
    settings, folder = service.settings, f"doctor/{new_id()}"
    if settings.s3_endpoint is None and not settings.spool.exists():
        return _warning("store", "Its folder is not made yet.", _START)
    try:
        service.store.check()
        service.store.put(f"{folder}/test", b"test")
        service.store.read(f"{folder}/test")
        service.store.remove(folder)
    except MammetryError as error:
        fix = (
            "Check MAMMETRY_S3_ENDPOINT, its keys, and that the server is running. `serve` makes the bucket."
        )
        return _failed("store", error.message, fix if settings.s3_endpoint else "Check the data folder.")
    return _ok("store", "A test object was written, read and removed.")


def _broker(broker: Broker) -> Finding:
    try:
        broker.check()
    except MammetryError as error:
        return _failed("broker", error.message, "Check MAMMETRY_BROKER_URL, and that Redis is running.")
    return _ok("broker", "Redis answers.")


def _workers(service: Service) -> Finding:
    slots, queues = jobs.live_workers(service), jobs.statistics(service).queues
    message = " ".join(
        f"{name.title()}: {slots[name]} ready, {q.queued} waiting." for name, q in queues.items()
    )
    if idle := [name for name in queues if not slots[name]]:
        report = _failed if any(queues[name].queued for name in idle) else _warning
        fix = _START if service.settings.embedded else "Start `mammetry worker` with these settings."
        return report("workers", message, f"{fix} A new worker takes a while to compile its code.")
    if max(queue.oldest_seconds for queue in queues.values()) > 600:
        return _warning("workers", f"{message} The oldest has waited over ten minutes.", "Add workers.")
    return _ok("workers", message)


def _access(service: Service) -> Finding:
    settings = service.settings
    people = users.listing(service)
    live = [token for token in tokens.listing(service) if token.state == "live"]
    if settings.token and len(settings.token.get_secret_value()) < 20:
        return _warning(
            "access", "MAMMETRY_TOKEN is short enough to guess.", "Use 20 or more random characters."
        )
    if not settings.token and Role.ADMIN not in [user.role for user in people] + [
        token.role for token in live
    ]:
        return _warning("access", "There is no administrator.", "Run `mammetry user add NAME --role admin`.")
    return _ok("access", f"Users: {len(people)}. Live tokens: {len(live) + bool(settings.token)}.")


def _ok(check: str, message: str) -> Finding:
    return Finding(check=check, status="ok", message=message)


def _warning(check: str, message: str, fix: str) -> Finding:
    return Finding(check=check, status="warning", message=message, fix=fix)


def _failed(check: str, message: str, fix: str) -> Finding:
    return Finding(check=check, status="failed", message=message, fix=fix)
