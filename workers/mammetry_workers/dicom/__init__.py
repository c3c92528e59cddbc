"""The service's side of DICOM: telling a resend from a new film, and filing results in a PACS."""
