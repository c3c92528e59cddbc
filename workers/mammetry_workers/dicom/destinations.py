"""Archives that results are filed in, by C-STORE or STOW-RS."""

import io
import secrets
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, Literal

import httpx
from pydantic import Field, HttpUrl, SecretStr
from pydicom import Dataset, dcmwrite, uid
from pynetdicom import build_context, evt
from pynetdicom.association import Association
from pynetdicom.pdu_primitives import SCP_SCU_RoleSelectionNegotiation
from pynetdicom.presentation import PresentationContext
from pynetdicom.status import code_to_category

from mammetry_workers.deliveries import Delivery, DeliveryFailed, Destination, Undeliverable
from mammetry_workers.dicom.config import DEFAULT_AE_TITLE, AeTitle
from mammetry_workers.dicom.network import MAX_PDU_BYTES, VERIFICATION, application_entity, tune
from mammetry_workers.dicom.results import Kind, result_objects
from mammetry_workers.dicom.tls import Tls
from mammetry_workers.jobs import Job
from mammetry_workers.service import Service

# pynetdicom would also offer big endian, which it then cannot send.
_SYNTAXES: list[str] = [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian]


class _Archive(Destination):
    routed_events: ClassVar = ("job.succeeded",)

    events: tuple[Literal["job.succeeded"], ...] = ("job.succeeded",)
    objects: tuple[Kind, ...] = Field(default=("report", "overlay"), min_length=1)
    tls: Tls | None = None

    def wants(self, job: Job) -> bool:
        return job.analysis == "score"

    def send(self, service: Service, delivery: Delivery) -> None:
        assert delivery.job_id is not None
        self.store(result_objects(service, delivery.job_id, self.objects))

    @abstractmethod
    def store(self, objects: Sequence[Dataset]) -> None:
        """Raise DeliveryFailed unless the archive has them all."""


class CStoreDestination(_Archive):
    host: str
    port: int = Field(gt=0, le=65535)
    ae_title: AeTitle
    calling_ae_title: AeTitle = DEFAULT_AE_TITLE

    def store(self, objects: Sequence[Dataset]) -> None:
        refused = []
        with self.associated([build_context(each.SOPClassUID, _SYNTAXES) for each in objects]) as association:
            accepted = {context.abstract_syntax for context in association.accepted_contexts}
            for each in objects:
                if each.SOPClassUID not in accepted:
                    refused.append(each.SOPClassUID.name)
                    continue
                status = association.send_c_store(each).get("Status") if association.is_established else None
                if status is None:
                    raise DeliveryFailed("pacs_silent", "The PACS stopped answering.")
                if code_to_category(status) not in ("Success", "Warning"):
                    raise DeliveryFailed("pacs_refused", f"The PACS answered with status {status:04X}.")
        if refused:
            raise Undeliverable(
                "pacs_refused", f"The PACS does not take {', '.join(refused)}. Leave it out of objects."
            )

    def echo(self) -> None:
        with self.associated([build_context(VERIFICATION)]) as association:
            if association.send_c_echo().get("Status") != 0:
                raise DeliveryFailed("pacs_refused", "The PACS took the call but failed the echo.")

    @contextmanager
    def associated(
        self,
        contexts: list[PresentationContext],
        *,
        roles: Sequence[SCP_SCU_RoleSelectionNegotiation] = (),
        handlers: Sequence[evt.EventHandlerType] = (),
    ) -> Iterator[Association]:
        try:
            association = application_entity(self.calling_ae_title).associate(
                self.host,
                self.port,
                contexts,
                self.ae_title,
                max_pdu=MAX_PDU_BYTES,
                ext_neg=list(roles),
                tls_args=(self.tls.connecting(), self.host) if self.tls else None,
                evt_handlers=[(evt.EVT_CONN_OPEN, tune), *handlers],
            )
        except OSError:
            raise DeliveryFailed("pacs_unreachable", f"The host {self.host} cannot be found.") from None
        if association.is_rejected:
            raise DeliveryFailed(
                "pacs_refused",
                f"The PACS rejected {self.calling_ae_title} calling {self.ae_title}. Check both titles.",
            )
        if association.rejected_contexts and not association.accepted_contexts:
            raise DeliveryFailed(
                "pacs_refused", "The PACS offers none of the DICOM services that we asked for."
            )
        if not association.is_established:
            how = " over TLS. Check that it is up, and the certificates" if self.tls else ""
            raise DeliveryFailed("pacs_unreachable", f"No DICOM answer from {self.host}:{self.port}{how}.")
        try:
            yield association
        finally:
            association.release()


class StowDestination(_Archive):
    url: HttpUrl
    """The DICOMweb root, without /studies."""
    username: str | None = None
    password: SecretStr = SecretStr("")
    token: SecretStr | None = None

    def store(self, objects: Sequence[Dataset]) -> None:
        boundary, body = secrets.token_hex(16), io.BytesIO()
        for each in objects:
            body.write(f"--{boundary}\r\nContent-Type: application/dicom\r\n\r\n".encode())
            dcmwrite(body, each, enforce_file_format=True)
            body.write(b"\r\n")
        body.write(f"--{boundary}--\r\n".encode())
        headers = {
            "Content-Type": f'multipart/related; type="application/dicom"; boundary={boundary}',
            "Accept": "application/dicom+json",
        }
        if self.token:
            headers["Authorization"] = f"Bearer {self.token.get_secret_value()}"
        try:
            answer = httpx.post(
                f"{str(self.url).rstrip('/')}/studies",
                content=body.getvalue(),
                headers=headers,
                auth=(self.username, self.password.get_secret_value()) if self.username else None,
                verify=(self.tls or Tls()).connecting(),
                timeout=httpx.Timeout(60, connect=5),
                trust_env=False,
            )
        except httpx.HTTPError as error:
            raise DeliveryFailed(
                "pacs_unreachable", f"No answer from the PACS: {type(error).__name__}."
            ) from None
        # 202 stands both for warnings and for some objects failing; only the body tells which.
        partly = answer.status_code == httpx.codes.ACCEPTED and b"00081197" in answer.content
        if partly or not answer.is_success:
            raise DeliveryFailed(
                "pacs_refused", f"The PACS did not store everything: HTTP {answer.status_code}."
            )
