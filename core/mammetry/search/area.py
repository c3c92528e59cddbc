"""Which pixels of a film are searched."""

import numpy as np
from numpy.typing import NDArray

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.films import Film, FilmSource, read_film
from mammetry.regions import Region
from mammetry.search.breast import Tissue
from mammetry.search.options import MatchOptions
from mammetry.search.results import Area

Mask = NDArray[np.bool_]


def choose_area(target: Film, options: MatchOptions, mask: FilmSource | None, holds_examples: bool) -> Area:
    """The caller's mask, or else the breast. With no breast, or an example outside it, the whole film."""
    if mask is not None:
        return "mask"
    breast = None if options.whole_film else Tissue(target).breast()
    if breast is None or (holds_examples and not all(breast[y, x] for x, y in options.at)):
        return "film"
    return "breast"


def searched_pixels(target: Film, area: Area, options: MatchOptions, mask: FilmSource | None) -> Mask:
    shape = target.pixels.shape
    if (area == "mask") != (mask is not None):
        raise InvalidRequest("invalid_mask", "Give every part of a search the mask that it was planned with.")
    allowed = (
        _read_mask(mask, shape) if mask is not None else Tissue(target).breast() if area == "breast" else None
    )
    if allowed is not None and options.region is None:
        return allowed
    inside = Region.within(shape, options.region).slices
    wanted = np.zeros(shape, bool)
    wanted[inside] = True if allowed is None else allowed[inside]
    return wanted


def nothing_to_search(area: Area) -> InvalidRequest:
    cause = {
        "breast": "The region holds none of the breast. Move it, or search air too (--whole-film).",
        "mask": "The mask leaves no pixel to search. It marks them with values other than 0.",
        "film": "The region is smaller than a pixel of the examples' film.",
    }
    return InvalidRequest("nothing_to_search", cause[area])


def _read_mask(source: FilmSource, shape: tuple[int, ...]) -> Mask:
    try:
        is_boolean = isinstance(source, np.ndarray) and source.dtype == bool
        values = np.asarray(source) if is_boolean else read_film(source).pixels
    except FilmRejected as error:
        raise InvalidRequest("invalid_mask", f"The mask cannot be read. {error.message}") from None
    if values.shape != shape:
        theirs, ours = (" x ".join(map(str, sides[::-1])) for sides in (values.shape, shape))
        raise InvalidRequest("invalid_mask", f"The mask is {theirs} pixels, and the film is {ours}.")
    return values.astype(bool)
