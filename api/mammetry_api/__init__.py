"""The ways into Mammetry: command line, HTTP, pages, DICOM and the Python client."""
