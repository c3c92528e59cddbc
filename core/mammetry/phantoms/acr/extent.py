"""How much of a fibre's length, or of a mass's border, stands clear of the noise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

from mammetry.phantoms.acr.fibres import read_fibre
from mammetry.phantoms.acr.masses import read_mass
from mammetry.phantoms.acr.sites import Sighting, Site
from mammetry.phantoms.acr.wax import Wax

_PARTS = 8
_CLEAR = NormalDist().inv_cdf(0.999)
"""An eighth of an object shows if noise alone would stand out as much only once in a thousand."""
_SIZE_LAW_ERROR = {"fibre": 0.03, "mass": 0.1}
"""How closely one object's contrast follows from that of the next larger."""


def read_object(wax: Wax, site: Site) -> Sighting:
    return read_fibre(wax.fine, site) if site.kind == "fibre" else read_mass(wax, site)


def as_shown(sites: Sequence[Site], sightings: Sequence[Sighting]) -> list[Sighting]:
    """A series' sightings, largest first, each cut down to the share of its parts that would show.

    The share is the mean over exposures, which is far steadier than a count of the parts on this one. For the
    same reason each z is averaged with the one that the larger objects foretell, unless it is 3 sd off.
    """
    shown = []
    scale, spread = 0.0, math.inf  # z over the expected d', and its variance
    for site, sighting in zip(sites, sightings, strict=True):
        z = sighting.z
        if sighting.shapes:
            variance = spread * site.expected**2 + (_SIZE_LAW_ERROR[site.kind] * z) ** 2
            surprise = z - scale * site.expected
            trust = 1 - 1 / (variance + 1) if surprise**2 < 9 * (variance + 1) else 1.0
            z -= (1 - trust) * surprise
            scale, spread = z / site.expected, trust / site.expected**2
        share = NormalDist().cdf(z / math.sqrt(_PARTS) - _CLEAR)
        shown.append(replace(sighting, amount=sighting.amount * share))
    return shown
