import contextlib
import io
import itertools
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from pydicom import dcmread, uid
from pydicom.encaps import encapsulate, get_frame

from mammetry import FilmRejected, read_film
from tests.films.containers import CONTAINERS, dataset, dicom, pillow, pixels, saved, tiff

COMPRESSED = ["jpeg-lossless", "jpeg-ls", "jpeg-2000", "rle"]


def code(source):
    with pytest.raises(FilmRejected) as caught:
        read_film(source)
    assert "PLANTED" not in caught.value.message
    return caught.value.code


def edited(container, **tags):
    data = dcmread(io.BytesIO(CONTAINERS[container](pixels())))
    for keyword, value in tags.items():
        setattr(data, keyword, value)
    return data


def test_files_that_are_not_films(tmp_path):
    assert code(b"") == "empty"
    assert code(b"kind,group,x,y\n" * 20) == "not_an_image"
    assert code(saved(edited("explicit", Rows=None))) == "not_an_image"
    assert code(tmp_path / "PLANTED.dcm") == code(tmp_path) == "unreadable"
    assert code(np.zeros((3, 4, 5))) == code(np.full((4, 4), np.nan)) == "not_an_image"
    assert code(pillow(pixels(8, (8, 8, 3)), "PNG")) == "colour_image"
    assert code(tiff(pixels().astype(np.float32))) == "unsupported_format"


def test_lossy_12_bit_jpeg_is_refused_by_name():
    data = edited("jpeg-ls")
    data.file_meta.TransferSyntaxUID = uid.JPEGExtended12Bit
    with pytest.raises(FilmRejected, match="JPEG Extended"):
        read_film(saved(data))


def test_multi_frame_files():
    stack = pixels(12, (5, 16, 16))
    uncounted = dataset(stack)
    del uncounted.NumberOfFrames
    for source in (
        dicom(stack),
        saved(uncounted),
        tiff(stack, photometric="minisblack"),
        dicom(pixels(), SOPClassUID=uid.BreastTomosynthesisImageStorage),
        dicom(pixels(), SOPClassUID=uid.CTImageStorage, ImageType=["DERIVED", "PRIMARY", "TOMOSYNTHESIS"]),
    ):
        assert code(source) == "multi_frame"


def test_a_film_over_the_limit_is_refused_from_its_header():
    png = bytearray(pillow(pixels(), "PNG"))
    png[16:24] = struct.pack(">II", 20000, 20000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    assert code(bytes(png)) == code(b"P5 20000 20000 255\n\0") == "too_large"
    for container in ("explicit", "deflated", *COMPRESSED):
        assert code(saved(edited(container, Rows=20000, Columns=20000))) == "too_large"


def test_a_deflated_film_over_the_limit_is_not_inflated():
    data = saved(edited("deflated", Rows=12000, Columns=12000, PixelData=bytes(160 * 2**20)))
    tracemalloc.start()
    assert code(data) == "too_large"
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 2**20


@pytest.mark.parametrize("container", COMPRESSED)
def test_a_stream_of_another_size_than_the_header_is_refused(container):
    assert code(saved(edited(container, Rows=96))) == "damaged"


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9"])
@pytest.mark.parametrize("container", COMPRESSED)
def test_a_short_stream_in_a_whole_file_is_not_filled_in(container, ending):
    data = edited(container)
    stream = get_frame(data.PixelData, 0, number_of_frames=1)
    data.PixelData = encapsulate([stream[: len(stream) // 4 * 2] + ending])
    assert code(saved(data)) in {"truncated", "damaged"}


@pytest.mark.parametrize("container", COMPRESSED)
def test_no_byte_of_a_streams_own_header_can_end_the_process(container):
    whole = CONTAINERS[container](pixels())
    start = whole.index(b"\xe0\x7f\x10\x00")
    for at, value in itertools.product(range(start, start + 100), (0, 77, 249)):
        with contextlib.suppress(FilmRejected):
            assert read_film(whole[:at] + bytes([value]) + whole[at + 1 :]).pixels.shape == (48, 64)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_cut_file_is_rejected_or_still_has_every_pixel(container):
    whole = CONTAINERS[container](pixels())
    for length in [*range(1, 700, 23), *range(700, len(whole), 401), len(whole) - 9, len(whole) - 1]:
        try:
            film = read_film(whole[:length])
        except FilmRejected:
            continue
        np.testing.assert_array_equal(film.pixels, pixels(), err_msg=f"cut at {length}")


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_damaged_file_is_read_or_rejected_and_never_crashes(container):
    whole = np.frombuffer(CONTAINERS[container](pixels()), np.uint8)
    random = np.random.default_rng(1)
    rejected = 0
    for _ in range(60):
        damaged = whole.copy()
        places = random.integers(0, random.choice([40, 900, whole.size]), random.integers(1, 6))
        damaged[places] = random.integers(0, 256, places.size)
        try:
            assert read_film(damaged.tobytes()).pixels.ndim == 2
        except FilmRejected as error:
            rejected += "PLANTED" not in error.message
    assert rejected
