from .matcher import Matcher as Matcher
from .matcher import distance as distance
from .options import MAX_GENERAL_PIXELS as MAX_GENERAL_PIXELS
from .options import METHODS as METHODS
from .options import SOLVERS as SOLVERS
from .options import Method as Method
from .options import Solver as Solver
from .options import check_options as check_options
