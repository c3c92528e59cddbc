"""The site's phantoms: enrolled ones, and ones that a TOML definition describes."""

from mammetry_workers.phantoms.catalogue import (
    BUILT_IN,
    StoredPhantom,
    add,
    add_within,
    check_name,
    find,
    latest,
    load,
    versions,
)

__all__ = [
    "BUILT_IN",
    "StoredPhantom",
    "add",
    "add_within",
    "check_name",
    "find",
    "latest",
    "load",
    "versions",
]
