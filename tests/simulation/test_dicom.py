import io
from datetime import datetime

import numpy as np
import pydicom
import pytest

from mammetry import read_film
from mammetry import simulation as sim


def small(**settings):
    return sim.expose(sim.flat_block(), field=(8, 6), **settings)


@pytest.mark.parametrize("output", ["raw", "processed", "digitised"])
def test_the_file_reads_back_as_the_film(output):
    shot = small(output=output, dose=0.37, pixel_size=0.085)
    film = read_film(shot.dicom())
    assert np.array_equal(film.pixels, shot.film.pixels)
    assert (film.pixel_size, film.bits, film.inverted) == (0.085, shot.film.bits, shot.film.inverted)
    assert film.acquisition == shot.film.acquisition


def test_tags_can_be_chosen_and_dropped():
    when = datetime.fromisoformat("2026-03-04T07:15:30")
    data = small().dicom(
        unit="Van 2", acquired_at=when, mas=71.5, patient="Müller^Änne", ImagerPixelSpacing=None
    )
    film = read_film(data)
    made = film.acquisition
    assert (made.station_name, made.acquired_at, made.mas, film.pixel_size) == ("Van 2", when, 71.5, None)
    assert pydicom.dcmread(io.BytesIO(data)).PatientName == "Müller^Änne"


def test_only_the_same_film_has_the_same_uid():
    assert small().dicom() == small().dicom()
    datasets = (small().dataset(), small(seed=1).dataset(), small().dataset(unit="Room 2"))
    assert len({dataset.SOPInstanceUID for dataset in datasets}) == 3
