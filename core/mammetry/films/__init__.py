"""Films, and reading them from DICOM and raster files."""

from mammetry.films.checks import MAX_PIXELS
from mammetry.films.film import Acquisition, Film
from mammetry.films.reading import FilmSource, read_film

__all__ = ["MAX_PIXELS", "Acquisition", "Film", "FilmSource", "read_film"]
