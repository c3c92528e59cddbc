import io
from datetime import datetime

import numpy as np
import pytest
from pydicom import uid

from mammetry import Film, FilmRejected, InvalidRequest, read_film
from tests.films.containers import CONTAINERS, dicom, pixels


@pytest.mark.parametrize("bits", [8, 12])
@pytest.mark.parametrize("container", CONTAINERS)
def test_the_same_pixels_come_out_of_every_container(container, bits):
    array = pixels(bits)
    np.testing.assert_array_equal(read_film(CONTAINERS[container](array)).pixels, array, strict=True)


def test_a_film_is_known_by_its_content_from_any_source(tmp_path):
    data = dicom(pixels())
    path = tmp_path / "misnamed.png"
    path.write_bytes(data)
    for source in (path, str(path), data, io.BytesIO(data), pixels(), Film(pixels())):
        np.testing.assert_array_equal(read_film(source).pixels, pixels())


def test_monochrome1_is_inverted_about_its_bits_and_keeps_its_stored_values():
    film = read_film(dicom(pixels(), photometric="MONOCHROME1", bits=14, PixelPaddingValue=0))
    np.testing.assert_array_equal(film.pixels, 16383 - pixels())
    np.testing.assert_array_equal(film.stored, pixels())
    assert film.padding == 16383


def test_signed_pixels_keep_their_order_and_spacing():
    signed = pixels().astype(np.int16) - 2048
    np.testing.assert_array_equal(read_film(dicom(signed)).pixels, pixels())


def test_the_relationship_sign_and_the_display_window_change_nothing():
    data = dicom(pixels(), PixelIntensityRelationshipSign=1, WindowCenter=100, WindowWidth=10)
    np.testing.assert_array_equal(read_film(data).pixels, pixels())


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, 0.1),
        ({"PixelSpacing": [0.2, 0.2]}, 0.2),
        ({"PixelSpacing": [0, 0]}, 0.1),
        ({"ImagerPixelSpacing": None, "NominalScannedPixelSpacing": [0.05, 0.05]}, 0.05),
        ({"ImagerPixelSpacing": None}, None),
    ],
)
def test_pixel_size(tags, expected):
    assert read_film(dicom(pixels(), **tags)).pixel_size == expected


def test_pixels_are_square_and_a_given_size_wins():
    oblong = dicom(pixels(), ImagerPixelSpacing=[0.1, 0.2])
    with pytest.raises(FilmRejected, match="square"):
        read_film(oblong)
    assert read_film(dicom(pixels()), pixel_size=0.07).pixel_size == 0.07


def test_an_unknown_or_absurd_pixel_size_is_an_error():
    with pytest.raises(FilmRejected, match="--pixel-size"):
        read_film(pixels()).require_pixel_size()
    for size in (70, 0, float("nan")):
        with pytest.raises(InvalidRequest, match="millimetres"):
            read_film(pixels(), pixel_size=size)


def test_the_acquisition_is_in_our_units_and_names_no_patient():
    tags = {"Exposure": 90, "ExposureInuAs": 90400, "OrganDose": 0.012, "StationName": "ROOM\t1"}
    when = {"StudyDate": "20250101", "AcquisitionDate": "20260105", "AcquisitionTime": "0801"}
    found = read_film(dicom(pixels(), PresentationIntentType="FOR PROCESSING", **tags, **when)).acquisition
    assert (found.mas, found.organ_dose_mgy, found.station_name) == (90.4, 1.2, "ROOM1")
    assert (found.intent, found.lossy) == ("raw", False)
    assert found.acquired_at == datetime.fromisoformat("2026-01-05T08:01")
    assert "PLANTED" not in found.model_dump_json()


def test_a_malformed_optional_tag_counts_as_absent():
    data = dicom(pixels(), KVP="28.125", AcquisitionDate="20260105", StudyDate="20260104")
    found = read_film(data.replace(b"28.125", b"28 kVp").replace(b"20260105", b"05/01/26")).acquisition
    assert found.kvp is None
    assert found.acquired_at == datetime.fromisoformat("2026-01-04")


def test_lossy_films_are_marked():
    assert read_film(dicom(pixels(), LossyImageCompression="01")).acquisition.lossy
    assert read_film(dicom(pixels(), uid.JPEGLSNearLossless)).acquisition.lossy


def test_a_jpeg_film_with_a_black_border_is_not_taken_for_a_short_one():
    array = np.pad(pixels(), 4)
    np.testing.assert_array_equal(read_film(CONTAINERS["jpeg-lossless"](array)).pixels, array)
