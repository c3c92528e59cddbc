"""Certificates for DICOM connections in either direction."""

import ssl

from pydantic import FilePath

from mammetry.errors import InvalidRequest
from mammetry.records import Record


class Tls(Record):
    certificate: FilePath | None = None
    """Ours, in PEM. A listener needs one; a sender needs one if the PACS asks for it."""
    key: FilePath | None = None
    authority: FilePath | None = None
    """What the other side's certificate must be signed by."""

    def listening(self) -> ssl.SSLContext:
        """With an authority, senders must show a certificate."""
        if self.certificate is None:
            raise InvalidRequest("invalid_config", "dicom.tls needs a certificate.")
        context = self._context(ssl.Purpose.CLIENT_AUTH)
        if self.authority:
            context.verify_mode = ssl.CERT_REQUIRED
        return context

    def connecting(self) -> ssl.SSLContext:
        """The PACS's certificate and host name are always checked; without an authority, by the system's."""
        return self._context(ssl.Purpose.SERVER_AUTH)

    def _context(self, purpose: ssl.Purpose) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(purpose, cafile=self.authority)
            if self.certificate:
                context.load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            files = ", ".join(str(file) for file in self.to_dict().values() if file)
            raise InvalidRequest(
                "invalid_config", f"The TLS files ({files}) cannot be loaded: {error}"
            ) from None
        return context
