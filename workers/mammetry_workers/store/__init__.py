"""The object store, which holds films, results and phantoms: a folder, or an S3 bucket."""

from mammetry_workers.settings import Settings
from mammetry_workers.store.base import Store
from mammetry_workers.store.folder import FolderStore

__all__ = ["Store", "open_store"]


def open_store(settings: Settings) -> Store:
    if settings.s3_endpoint is None:
        return FolderStore(settings.data / "objects")
    from mammetry_workers.store.s3 import S3Store

    return S3Store(settings)
