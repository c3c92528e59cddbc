from .errors import FilmRejected as FilmRejected
from .errors import InvalidRequest as InvalidRequest
from .errors import MammetryError as MammetryError
from .films import Film as Film
from .films import read_film as read_film

__version__: str
