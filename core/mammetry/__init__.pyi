from .calibration import calibrate as calibrate
from .enrolment import enrol as enrol
from .enrolment import propose as propose
from .errors import FilmRejected as FilmRejected
from .errors import InvalidRequest as InvalidRequest
from .errors import MammetryError as MammetryError
from .films import Film as Film
from .films import read_film as read_film
from .grading import Calibration as Calibration
from .grading import load_calibration as load_calibration
from .matching import match as match
from .phantoms.phantom import Phantom as Phantom
from .phantoms.result import Score as Score
from .scoring import score as score
from .search import MatchOptions as MatchOptions
from .search import Search as Search
from .sieve import signatures as signatures
from .transport import Embedding as Embedding
from .transport import Matcher as Matcher
from .transport import distance as distance
from .transport import explain as explain
from .transport import pairwise_distances as pairwise_distances
from .trending import trend as trend

__version__: str
