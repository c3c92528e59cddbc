"""Files coming in and going out. The name of an uploaded file is never read."""

import io
from typing import BinaryIO, cast

from flask import Response, request, send_file

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry_api.http.routing import BINARY, form
from mammetry_workers.errors import TooLarge

ONE_FILE = {"application/octet-stream": BINARY, **form(file=BINARY)}
SEVERAL = {"type": "array", "items": BINARY}
MAX_FORM_FILES = 200

_SHOWN = (".png", ".json", ".pdf")


def form_files(field: str | None = None) -> list[BinaryIO]:
    """The files in one field of a form, or in all of them."""
    parts = request.files.items(multi=True)
    return [cast(BinaryIO, file.stream) for name, file in parts if field in (None, name)]


def body_files() -> list[BinaryIO]:
    """A form's files, or else the raw body, whatever its Content-Type says."""
    if request.mimetype == "multipart/form-data":
        return form_files()
    return [cast(BinaryIO, request.stream)] if request.content_length else []


def one_file() -> BinaryIO:
    files = body_files()
    if not files:
        how = "" if request.content_length == 0 else " Send it as the body, or as a file in a form."
        raise FilmRejected("empty", f"The file is empty.{how}")
    if len(files) > 1:
        raise InvalidRequest("several_files", "Send one file here. /v1/batches takes several films.")
    return files[0]


def read_small(file: BinaryIO, what: str, kilobytes: int) -> bytes:
    data = file.read(kilobytes * 1024 + 1)
    if len(data) > kilobytes * 1024:
        raise TooLarge("too_large", f"The {what} is over the limit of {kilobytes} kB.")
    return data


def send_bytes(content: bytes | BinaryIO, name: str, *, download: bool = False) -> Response:
    """Send a file, typed by its name. Only kinds that cannot carry a script are shown in the browser."""
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    response = send_file(
        stream, download_name=name, as_attachment=download or not name.endswith(_SHOWN), conditional=False
    )
    response.content_length = size
    response.headers["Cache-Control"] = "no-store"
    return response
