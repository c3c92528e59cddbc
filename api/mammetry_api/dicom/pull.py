"""Fetching a unit's earlier films from a PACS: C-FIND, then C-GET or C-MOVE."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from pydicom import Dataset
from pynetdicom import build_context, build_role
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from mammetry.errors import InvalidRequest, MammetryError
from mammetry.films import tags
from mammetry.films.dicom import DECODERS
from mammetry_api.dicom.intake import Intake
from mammetry_api.dicom.storage import FILM_CLASSES, storage_handlers
from mammetry_workers.dicom.destinations import CStoreDestination
from mammetry_workers.jobs import Submission

_FIND, _MOVE, _GET = (f"1.2.840.10008.5.1.4.1.2.2.{n}" for n in (1, 2, 3))  # the study root models
_FILM_MODALITIES = {"MG", "DX", "CR", "OT"}


@dataclass(frozen=True)
class Wanted:
    """Which films to fetch. Text takes DICOM's wildcards, * and ?."""

    patient_id: str = ""
    patient_name: str = ""
    station: str = ""
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if not (self.patient_id + self.patient_name).strip("*? ^"):
            raise InvalidRequest(
                "patient_needed",
                "Give the ID or name under which QC films are filed (--patient-id, --patient-name). "
                "Without one, patients' films would be fetched too.",
            )


@dataclass
class Pulled:
    sent: int = 0
    failed: int = 0
    submissions: list[Submission] = field(default_factory=list)
    """Empty after a C-MOVE, whose films arrive at the listener."""


def find_series(pacs: CStoreDestination, wanted: Wanted) -> list[Dataset]:
    """The series that fit, oldest first, as identifiers to retrieve by. Our own results are left out."""
    dates = "-".join(f"{day:%Y%m%d}" if day else "" for day in (wanted.since, wanted.until))
    with pacs.associated([build_context(_FIND)]) as association:
        studies = _find(
            association,
            QueryRetrieveLevel="STUDY",
            StudyInstanceUID="",
            PatientID=wanted.patient_id,
            PatientName=wanted.patient_name,
            StudyDate="" if dates == "-" else dates,
        )
        return [
            _identifier(
                QueryRetrieveLevel="SERIES",
                StudyInstanceUID=study.StudyInstanceUID,
                SeriesInstanceUID=series.SeriesInstanceUID,
            )
            for study in sorted(studies, key=lambda study: tags.text(study, "StudyDate") or "")
            for series in _find(
                association,
                QueryRetrieveLevel="SERIES",
                StudyInstanceUID=study.StudyInstanceUID,
                SeriesInstanceUID="",
                Modality="",
                SeriesDescription="",
                StationName=wanted.station,
            )
            if (tags.text(series, "Modality") or "MG") in _FILM_MODALITIES
            and not (tags.text(series, "SeriesDescription") or "").startswith(tags.RESULT_SERIES)
        ]


def fetch(intake: Intake, pacs: CStoreDestination, series: Iterable[Dataset], *, move: bool) -> Pulled:
    pulled = Pulled()
    contexts = [build_context(_MOVE if move else _GET)]
    if not move:  # one context for each syntax, so that the PACS need not recode what it holds
        contexts += [build_context(sop_class, syntax) for sop_class in FILM_CLASSES for syntax in DECODERS]
    with pacs.associated(
        contexts,
        roles=[] if move else [build_role(sop_class, scp_role=True) for sop_class in FILM_CLASSES],
        handlers=storage_handlers(intake, "pull", pulled.submissions.append),
    ) as association:
        _require(association, _MOVE if move else _GET, "C-MOVE" if move else "C-GET; try --move")
        association.dimse_timeout = association.network_timeout = 600  # an archive may have to fetch a tape
        for identifier in series:
            if move:
                answers = association.send_c_move(identifier, intake.config.ae_title, _MOVE)
            else:
                answers = association.send_c_get(identifier, _GET)
            *_, (last, _) = answers
            if not last.get("NumberOfFailedSuboperations"):
                _check(last, "retrieval")
            pulled.sent += (last.get("NumberOfCompletedSuboperations") or 0) + (
                last.get("NumberOfWarningSuboperations") or 0
            )
            pulled.failed += last.get("NumberOfFailedSuboperations") or 0
    return pulled


def _find(association: Association, **keys: str) -> list[Dataset]:
    *matches, (last, _) = association.send_c_find(_identifier(**keys), _FIND)
    _check(last, "query")
    return [found for _, found in matches if found]


def _identifier(**keys: str) -> Dataset:
    identifier = Dataset()
    if not "".join(keys.values()).isascii():
        identifier.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in keys.items():
        setattr(identifier, keyword, value)
    return identifier


def _require(association: Association, model: str, name: str) -> None:
    if all(context.abstract_syntax != model for context in association.accepted_contexts):
        raise MammetryError("pacs_refused", f"The PACS does not offer {name}.")


def _check(status: Dataset, what: str) -> None:
    if "Status" not in status:
        raise MammetryError("pacs_silent", f"The PACS stopped answering during the {what}.")
    if code_to_category(status.Status) not in ("Success", "Warning"):
        hint = " It does not know our AE title as a destination." if status.Status == 0xA801 else ""
        raise MammetryError(
            "pacs_refused", f"The PACS failed the {what} with status {status.Status:04X}.{hint}"
        )
