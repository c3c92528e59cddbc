"""Films to send, and the DICOM programs that send and receive them."""

import io
import subprocess
from contextlib import contextmanager
from functools import cache

from pydicom import dcmread, uid
from pynetdicom import AE, AllStoragePresentationContexts, evt

from mammetry import simulation
from mammetry_api.dicom import receiving
from mammetry_workers import jobs
from tests.films import containers
from tests.support.servers import require
from tests.support.web import open_site

NAME, PATIENT_ID = "Plantedname^Zoë", "PLANTEDID4711"


def debian(program, package="dcmtk"):
    """Debian's program, and not pynetdicom's script of the same name."""
    return require(f"/usr/bin/{program}", f"apt-get install {package}")


def run(program, *arguments, package="dcmtk"):
    command = [debian(program, package), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False, timeout=120)


@cache
def _acr():
    return simulation.expose(simulation.acr_dm(), seed=1).dicom()


def phantom_film(**tags):
    """An ACR film that scores, in a study of its own."""
    film = dcmread(io.BytesIO(_acr()))
    film.SpecificCharacterSet = "ISO_IR 100"
    fresh = {f"{level}InstanceUID": uid.generate_uid(None) for level in ("Study", "Series", "SOP")}
    film.update({"PatientName": NAME, "PatientID": PATIENT_ID, **fresh, **tags})
    film.file_meta.MediaStorageSOPInstanceUID = film.SOPInstanceUID
    return film


def small_film(number=1, shape=(48, 64), **tags):
    """A film of noise, which is cheap to send and is rejected when it is scored."""
    pixels = containers.pixels(12, shape) + number % 8
    film = containers.dataset(pixels, **{"SOPInstanceUID": f"2.25.{number}", **tags})
    return dcmread(io.BytesIO(containers.saved(film)))


def all_jobs(service):
    return list(reversed(jobs.page(service, jobs.JobFilter(), limit=200).items))


@contextmanager
def configured(folder, toml="", **settings):
    (folder / "site.toml").write_text(toml)
    with open_site(folder / "data", config=folder / "site.toml", **settings) as site:
        yield site


@contextmanager
def node(folder, toml="", **settings):
    """A service and the port of its listener."""
    with (
        configured(folder, toml, **settings) as site,
        receiving(site.service, host="127.0.0.1", port=0) as port,
    ):
        yield site.service, port


@contextmanager
def calling(port, film, sender="UNIT", called="MAMMETRY", **options):
    entity = AE(sender)
    entity.add_requested_context(film.SOPClassUID, film.file_meta.TransferSyntaxUID)
    association = entity.associate("127.0.0.1", port, ae_title=called, **options)
    try:
        yield association
    finally:
        association.release()


def store(port, film, **options):
    """The C-STORE's answer, or None if the call was not taken."""
    with calling(port, film, **options) as association:
        return association.send_c_store(film) if association.is_established else None


@contextmanager
def archive(port=0, status=0, syntaxes=None, **options):
    """A small PACS. Gives its port and the list of what it has received."""
    received = []

    def keep(event):
        received.append(dcmread(io.BytesIO(event.encoded_dataset())))
        return status

    entity = AE("PACS")
    for context in AllStoragePresentationContexts:
        entity.add_supported_context(context.abstract_syntax, syntaxes)
    server = entity.start_server(
        ("127.0.0.1", port), False, evt_handlers=[(evt.EVT_C_STORE, keep)], **options
    )
    try:
        yield server.server_address[1], received
    finally:
        server.shutdown()


def c_store_destination(port, more=""):
    return f'[destinations.pacs]\nkind="c-store"\nhost="127.0.0.1"\nport={port}\nae_title="PACS"\n{more}\n'
