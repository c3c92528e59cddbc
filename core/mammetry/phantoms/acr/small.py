"""The small ACR phantom, whose objects' places come from enrolment."""

from typing import TYPE_CHECKING

import numpy as np

from mammetry.films import Film
from mammetry.phantoms.acr.reading import read_insert
from mammetry.phantoms.acr.wax import read_wax
from mammetry.phantoms.definition import AcrDefinition, invalid, read_definition, shipped
from mammetry.phantoms.result import Findings
from mammetry.registration.pose import Pose

if TYPE_CHECKING:
    from mammetry.phantoms.phantom import Phantom

_SURROUND_MM = 10.0
"""How far the wax is taken to reach beyond the outermost objects' centres."""


def measure_small(film: Film, phantom: "Phantom", pose: Pose) -> Findings:
    raise NotImplementedError
