"""DICOMweb's store transaction, STOW-RS (PS3.18 section 10.5)."""

import re
from contextlib import ExitStack
from email.message import Message
from http import HTTPStatus
from xml.etree import ElementTree

from flask import Response, request
from pydicom import DataElement, Dataset
from pydicom.config import IGNORE
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from werkzeug.exceptions import BadRequest, UnsupportedMediaType

from mammetry.errors import FilmRejected, MammetryError
from mammetry.films import tags
from mammetry.films.reading import dicom_header
from mammetry_api.dicom.intake import Intake, Origin
from mammetry_api.dicom.spool import Spool
from mammetry_api.dicom.statuses import status_of
from mammetry_api.http.context import address, caller, service
from mammetry_api.http.routing import Params, Routes
from mammetry_workers.access import Role
from mammetry_workers.errors import TooLarge, Unavailable

routes = Routes("dicomweb", "Films from a PACS")

MAX_PARTS = 500

_JSON, _XML = "application/dicom+json", "application/dicom+xml"
_ANSWERS = {200: _JSON, 202: _JSON, 409: _JSON}


class StudyPath(Params):
    study: str


@routes.post("/dicomweb/studies", Role.SUBMIT, _ANSWERS, accepts=["multipart/related"])
def store() -> Response:
    """Send DICOM objects to be scored.

    200: all are stored. 202: some are. 409: none is. The answer lists each with its outcome.
    """
    return _store(None)


@routes.post("/dicomweb/studies/<study>", Role.SUBMIT, _ANSWERS, accepts=["multipart/related"])
def store_in_study(path: StudyPath) -> Response:
    """Send DICOM objects of one study to be scored. Those of another study fail."""
    return _store(path.study)


def _store(study: str | None) -> Response:
    intake, origin = Intake(service()), Origin("stow-rs", caller().name, address=address())
    stored: list[Dataset] = []
    failed: list[Dataset] = []
    with ExitStack() as spools:
        for part in _parts(spools):
            outcome = _take(intake, origin, part, study)
            (failed if "FailureReason" in outcome else stored).append(outcome)

    answer = Dataset()
    answer.RetrieveURL = None  # we are not an archive
    if stored:
        answer.ReferencedSOPSequence = stored
    if failed:
        answer.FailedSOPSequence = failed
    status = HTTPStatus.CONFLICT if not stored else HTTPStatus.ACCEPTED if failed else HTTPStatus.OK
    if request.accept_mimetypes.best_match([_JSON, _XML]) == _XML:
        root = _as_xml(answer, ElementTree.Element("NativeDicomModel"))
        return Response(ElementTree.tostring(root, "utf-8", xml_declaration=True), status, mimetype=_XML)
    return Response(answer.to_json(), status, mimetype=_JSON)


def _take(intake: Intake, origin: Origin, part: Spool, study: str | None) -> Dataset:
    outcome = Dataset()
    try:
        if (header := dicom_header(part.film())) is None:
            raise FilmRejected("not_an_image", "This part is not a DICOM object.")
        for keyword in ("SOPClassUID", "SOPInstanceUID"):
            uid = re.sub(r"[^\d.]", "", tags.text(header, keyword) or "")
            outcome.add(DataElement(f"Referenced{keyword}", "UI", uid, validation_mode=IGNORE))
        if study not in (None, tags.text(header, "StudyInstanceUID")):
            raise FilmRejected("wrong_study", "This object belongs to another study.")
        intake.take(part.film(), origin)
        outcome.RetrieveURL = None
    except Unavailable:
        raise  # 503: sending the whole request again is harmless
    except MammetryError as error:
        outcome.FailureReason = int(status_of(error))
    return outcome


def _parts(spools: ExitStack) -> list[Spool]:
    """Each part of the body, on disk. Werkzeug's parser refuses the long boundary that Orthanc sends."""
    kind = Message()
    kind["Content-Type"] = request.content_type or ""
    boundary, inner = kind.get_boundary(), str(kind.get_param("type", "application/dicom"))
    if kind.get_content_type() != "multipart/related" or inner.lower() != "application/dicom" or not boundary:
        raise UnsupportedMediaType('Send multipart/related with type="application/dicom" and a boundary.')

    parts: list[Spool] = []
    ended: list[bool] = []

    def begin() -> None:
        if len(parts) == MAX_PARTS:
            raise TooLarge("too_many_films", f"Send at most {MAX_PARTS} objects in one request.")
        parts.append(spools.enter_context(Spool(service().settings)))

    def write(data: bytes, start: int, end: int) -> None:
        parts[-1].write(memoryview(data)[start:end])

    try:
        parser = MultipartParser(
            boundary, {"on_part_begin": begin, "on_part_data": write, "on_end": lambda: ended.append(True)}
        )
        while chunk := request.stream.read(2**20):
            parser.write(chunk)
    except FormParserError:
        raise BadRequest("The multipart body is malformed.") from None
    if not ended or not parts:
        raise BadRequest("The multipart body has no parts, or ends before its closing boundary.")
    return parts


def _as_xml(dataset: Dataset, parent: ElementTree.Element) -> ElementTree.Element:
    """The native DICOM model of PS3.19, which older senders ask for."""
    for element in dataset:
        attributes = {"tag": f"{element.tag:08X}", "vr": element.VR, "keyword": element.keyword}
        node = ElementTree.SubElement(parent, "DicomAttribute", attributes)
        if element.VR == "SQ":
            for number, item in enumerate(element.value, 1):
                _as_xml(item, ElementTree.SubElement(node, "Item", number=str(number)))
        elif not element.is_empty:
            ElementTree.SubElement(node, "Value", number="1").text = str(element.value)
    return parent
