"""What a signature is made of."""

from itertools import pairwise
from typing import Literal, get_args

from mammetry.errors import InvalidRequest

Polarity = Literal["bright", "dark"]
"""Whether a signature holds the peaks that the sieve removes, or the troughs."""

Filter = Literal["M", "N"]
"""At each scale M removes the peaks and then the troughs, and N the troughs and then the peaks."""

BANDS = (0.2, 0.4, 0.6, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6, 8.0, 11.4, 16.0)
"""The greatest length in each band of scale, in mm."""

ORIENTATIONS = 12


def check_choice(name: str, value: str, kind: object) -> None:
    if value not in get_args(kind):
        raise InvalidRequest("invalid_option", f"The {name} is {' or '.join(get_args(kind))}, not {value!r}.")


def check_grid(bands: tuple[float, ...], orientations: int) -> None:
    if not 1 <= len(bands) <= 64 or not all(low < high for low, high in pairwise((0, *bands, 1000))):
        raise InvalidRequest("invalid_option", "The bands are 1 to 64 rising lengths between 0 and 1000 mm.")
    if orientations not in range(1, 181):
        raise InvalidRequest("invalid_option", f"There can be 1 to 180 orientations, not {orientations}.")
