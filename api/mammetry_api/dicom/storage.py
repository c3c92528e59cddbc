"""Answering C-STORE, on the listener and inside a C-GET."""

from collections.abc import Callable
from functools import partial
from typing import cast

import structlog
from pydicom import Dataset, uid
from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import write_file_meta_info
from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.dimse_messages import C_STORE_RQ
from pynetdicom.dimse_primitives import C_STORE
from pynetdicom.dsutils import create_file_meta

from mammetry.errors import MammetryError
from mammetry_api.dicom.intake import Intake, Origin
from mammetry_api.dicom.spool import Spool
from mammetry_api.dicom.statuses import Status, status_of
from mammetry_workers.jobs import Submission

log = structlog.get_logger()

FILM_CLASSES = (
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalMammographyXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.DigitalXRayImageStorageForPresentation,
    uid.ComputedRadiographyImageStorage,
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
)

OTHER_CLASSES = (
    # Tomosynthesis, taken so that its job can say why it is rejected.
    uid.BreastTomosynthesisImageStorage,
    uid.BreastProjectionXRayImageStorageForProcessing,
    uid.BreastProjectionXRayImageStorageForPresentation,
    uid.CTImageStorage,
    # Our own results, which a PACS that forwards everything would otherwise retry for ever.
    uid.ComprehensiveSRStorage,
    uid.EncapsulatedPDFStorage,
)


def storage_handlers(
    intake: Intake, source: str, taken: Callable[[Submission], None] | None = None
) -> list[evt.EventHandlerType]:
    return [
        (evt.EVT_PDU_RECV, partial(_divert, intake)),
        (evt.EVT_C_STORE, partial(_store, intake, source, taken)),
        (evt.EVT_CONN_CLOSE, _discard),
    ]


def _divert(intake: Intake, event: evt.Event) -> None:
    """Once a C-STORE's command has arrived, send its data set to disk.

    pynetdicom's own way to do that is a global setting, and leaves its files behind after an abort.
    """
    message = event.assoc.dimse.message
    if isinstance(message, C_STORE_RQ) and message.data_set and not isinstance(message.data_set, Spool):
        command, so_far = message.command_set, message.data_set.getvalue()
        syntax = next(c for c in event.assoc.accepted_contexts if c.context_id == message.context_id)
        meta = create_file_meta(
            sop_class_uid=command.AffectedSOPClassUID,
            sop_instance_uid=command.AffectedSOPInstanceUID,
            transfer_syntax=syntax.transfer_syntax[0],
        )
        start = DicomBytesIO()
        write_file_meta_info(start, meta)
        message.data_set = Spool(intake.service.settings)
        message.data_set.write(bytes(128) + b"DICM" + start.getvalue() + so_far)


def _store(
    intake: Intake, source: str, taken: Callable[[Submission], None] | None, event: evt.Event
) -> Dataset:
    answer = Dataset()
    answer.Status = Status.SUCCESS
    spool = cast(C_STORE, event.request).DataSet
    if not isinstance(spool, Spool):  # it all came in one PDU
        spool = Spool(intake.service.settings)
        spool.write(event.encoded_dataset())
    try:
        with spool:
            submission = intake.take(spool.film(), _origin(source, event.assoc))
    except MammetryError as error:
        log.warning("refused a C-STORE", code=error.code, cause=error.message)
        answer.Status = status_of(error)
        answer.ErrorComment = error.message.encode("ascii", "replace").decode().replace("\\", "/")[:64]
    except Exception:
        log.exception("failed to take a C-STORE")
        answer.Status = Status.PROCESSING_FAILURE
    else:
        if submission and taken:
            taken(submission)
    return answer


def _origin(source: str, association: Association) -> Origin:
    peer = association.remote
    called = (
        getattr(association.requestor.primitive, "called_ae_title", "") if association.is_acceptor else ""
    )
    return Origin(source, peer["ae_title"].strip(), called.strip(), peer["address"])


def _discard(event: evt.Event) -> None:
    if (message := event.assoc.dimse.message) and isinstance(message.data_set, Spool):
        message.data_set.close()
