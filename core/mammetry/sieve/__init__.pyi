from .film import FilmSieve as FilmSieve
from .film import signatures as signatures
from .lines import granules as granules
from .options import BANDS as BANDS
from .options import ORIENTATIONS as ORIENTATIONS
from .options import Filter as Filter
from .options import Polarity as Polarity
