"""The two things in the beam that are no test pattern: a plain block, and a breast."""

import numpy as np

from mammetry.simulation.layout import BLOCK, Detail, Group, Layout, Slab, Tissue, rectangle, sweep
from mammetry.simulation.tormam import scattered

_CALCIUM, _FIBROUS = 1.2, 0.09  # attenuation per mm over that of fat


def flat_block() -> Layout:
    """An even block that covers the detector."""
    return Layout(view=(170, 220), slabs=(Slab(rectangle(900, 900), BLOCK),))


def breast(seed: int = 0) -> Layout:
    """A breast with its chest wall on the left.

    Calcification group A is a cluster of nine and group B is six single ones. Each of the line groups A to F
    is one straight strand.
    """
    random = np.random.default_rng([seed, 4])
    cluster, *others = [complex(place) - 14 for place in scattered(random, 13, 28.0, gap=10.0)]
    groups = [
        Group("calcification", "A", cluster.real, cluster.imag),
        Group("calcification", "B", others[0].real, others[0].imag),
    ]
    details = []
    for name, places in (("A", (cluster + scattered(random, 9, 4.5, gap=1.6)).tolist()), ("B", others[:6])):
        for place in places:
            size = random.uniform(0.4, 0.7)
            details.append(
                Detail("calcification", name, "sphere", place.real, place.imag, size, _CALCIUM * size / 2)
            )
    for name, place in zip("ABCDEF", others[6:], strict=True):
        size, length, angle = random.uniform(0.7, 1.1), random.uniform(10, 16), random.uniform(0, 180)
        groups.append(Group("line", name, place.real, place.imag))
        details.append(
            Detail("line", name, "rod", place.real, place.imag, size, _FIBROUS * size, length, angle)
        )
    outline = sweep((-55.0, 0.0), (100.0, 75.0), -120, 120)
    tissue = Tissue(outline, int(random.integers(2**31)), strength=0.09, attenuation=BLOCK, taper=14.0)
    return Layout((110, 160), (), tissue, tuple(groups), tuple(details))
