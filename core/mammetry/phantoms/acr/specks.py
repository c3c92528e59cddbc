"""Counting the specks of a group: the spots there that chance cannot account for."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mammetry.blocks import Image
from mammetry.phantoms.acr.sites import Sighting, Site
from mammetry.phantoms.acr.spots import Spots
from mammetry.phantoms.acr.wax import Wax
from mammetry.phantoms.definition import Specks
from mammetry.registration.pose import Points
from mammetry.visibility.shapes import Patch, Shape
from mammetry.visibility.statistics import peak_rate

_SLACKS_MM = (0.4, 1.0, 2.0)
"""How closely the spots are asked to follow the pattern. The closer they do, the fewer are needed."""
_ALIKE = 3.0
"""The specks of a group are of one size, so the plainest is at most this many times the faintest."""
_CHANCE_WITH_PATTERN, _CHANCE_WITHOUT = 1e-4, 1e-2
_MOST_CANDIDATES = 24
_WIDTH_PROBES_MM = (0.08, 0.22)


def read_specks(spots: Spots, sites: Sequence[Site]) -> dict[Site, Sighting]:
    """The sighting at each site of specks. The other sites tell which spots are strays."""
    places, z = spots.places[spots.z > 0], spots.z[spots.z > 0]
    distances = np.linalg.norm(places[:, None] - np.array([site.place for site in sites]), axis=2)
    radii = np.array([site.radius + site.reach for site in sites])
    near = distances <= radii
    strays = z[~near.any(axis=1)]
    clear = max(spots.area - float(np.sum(np.pi * (radii / sites[0].per_mm) ** 2)), 0.3 * spots.area)
    groups = [index for index, site in enumerate(sites) if isinstance(site.series, Specks)]
    sightings = {}
    for rank, index in enumerate(groups):
        own = np.flatnonzero(near[:, index] & (distances[:, groups].argmin(axis=1) == rank))[
            :_MOST_CANDIDATES
        ]
        sightings[sites[index]] = _count(sites[index], places[own], z[own], strays, clear, spots.roughness)
    return sightings


def _count(site: Site, places: Points, z: Image, strays: Image, clear: float, roughness: float) -> Sighting:
    """``z`` falls, and ``strays`` are the z of the spots found on ``clear`` square mm with no objects."""
    offsets = (places - site.place) / site.per_mm
    least, chosen = _CHANCE_WITH_PATTERN if len(site.pattern) else _CHANCE_WITHOUT, np.zeros(0, np.intp)
    last_first = -1
    for faintest in reversed(range(1, len(z))):
        first = int(np.argmax(z <= _ALIKE * z[faintest]))
        if faintest == first or (first == last_first and faintest + 1 - first < len(chosen)):
            continue
        last_first = first
        # One more stray than was seen, since a few are easily missed.
        alike = 1 + np.count_nonzero((strays > z[faintest] / 1.5) & (strays < 1.5 * z[first]))
        density = alike / clear + peak_rate(float(z[faintest]), roughness)
        for members, chance in _explanations(site, offsets[first : faintest + 1], density):
            if chance < least and len(members) > 1:
                least, chosen = chance, members + first
    radius = site.target.size / 2 * site.per_mm
    shapes = [Shape(x, y, radius) for x, y in places[chosen].tolist()]
    return Sighting(len(shapes), float(z[chosen].min()) if shapes else 0.0, shapes)


def _explanations(site: Site, offsets: Points, density: float) -> Iterator[tuple[Image, float]]:
    """Sets of spots that could be the group, each with the chance that scattered spots would do as well."""
    assert isinstance(site.series, Specks)
    reach, most = site.reach / site.per_mm, site.series.count
    count = min(len(offsets), most)
    expected = density * math.pi * (site.radius / site.per_mm + reach) ** 2
    yield np.arange(count), expected**count / math.factorial(count)
    if not len(site.pattern):
        return
    # Each spot, taken for each speck, proposes a shift of the whole group.
    shifts = (offsets[:, None] - site.pattern / site.per_mm) @ (1, 1j)
    proposed = shifts[np.abs(shifts) <= reach + _SLACKS_MM[-1] / 2]
    if not len(proposed):
        return
    misses = np.abs(shifts - proposed[:, None, None])
    for slack in _SLACKS_MM:
        matched = misses.min(axis=1) <= slack
        best = int(matched.sum(axis=1).argmax())
        members = np.unique(misses[best].argmin(axis=0)[matched[best]])
        count = len(members)
        ways = math.comb(most, count) * count * density * math.pi * reach**2
        yield members, ways * (density * math.pi * slack**2) ** (count - 1)


def sharpness(wax: Wax, specks: Sequence[Shape]) -> float | None:
    """1 / (2 pi sigma) in cycles/mm, for the Gaussian as wide as the specks look. Blur lowers it."""
    if len(specks) < 4:
        return None
    per_mm, sums = 1 / wax.plate.pixel_size, np.zeros(2)
    narrow, wide = (np.array(_WIDTH_PROBES_MM) * per_mm) ** 2
    for speck in specks:
        left, top, distance = wax.on_plate(speck).distances(3 * math.sqrt(wide))
        sums += [
            Patch(left, top, np.exp(-(distance**2) / (2 * a))).dot(wax.plate.flat) for a in (narrow, wide)
        ]
    # A Gaussian of variance s gives a Gaussian weight of variance a the sum a / (a + s).
    if not 0 < narrow / wide * sums[1] < sums[0] < sums[1]:
        return None
    ratio = sums[0] / sums[1]
    return float(per_mm / (2 * math.pi * math.sqrt(narrow * wide * (1 - ratio) / (ratio * wide - narrow))))
