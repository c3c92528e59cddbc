"""Films from DICOM senders: by C-STORE, STOW-RS, a watched folder, or a pull from a PACS."""

from mammetry_api.dicom.node import receiving

__all__ = ["receiving"]
