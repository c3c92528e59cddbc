"""The sieve by its definition: whole lines, SciPy's openings and closings, one scale at a time."""

import math

import numpy as np
from scipy.ndimage import grey_closing, grey_opening


def sieve_line(line, scales, filter="M"):
    steps = (grey_opening, grey_closing) if filter == "M" else (grey_closing, grey_opening)
    pad = 2 * scales + 2
    values = np.pad(np.asarray(line, float), pad, mode="edge")
    granules = np.zeros((scales, len(line)))
    for scale in range(1, scales + 1):
        after = steps[1](steps[0](values, scale + 1, mode="nearest"), scale + 1, mode="nearest")
        granules[scale - 1] = (values - after)[pad:-pad]
        values = after
    return granules, values[pad:-pad]


def signatures(image, lengths, orientations, polarity="bright", filter="M"):
    """``lengths`` are the bands' edges in pixels."""
    result = np.zeros((*image.shape, len(lengths), orientations))
    y, x = np.indices(image.shape)
    for o in range(orientations):
        degrees = 180 * o / orientations
        tangent = math.tan(math.radians(degrees))
        if 45 <= degrees <= 135:
            along, names, step = y, x + np.rint(y / tangent), 1 / math.sin(math.radians(degrees))
        else:
            along, names, step = x, y + np.rint(x * tangent), 1 / abs(math.cos(math.radians(degrees)))
        edges = [0, *(int(length / step + 0.5001) for length in lengths)]
        for name in np.unique(names):
            order = np.argsort(along[names == name])
            rows, columns = y[names == name][order], x[names == name][order]
            granules, _ = sieve_line(image[rows, columns], edges[-1], filter)
            mass = np.maximum(granules if polarity == "bright" else -granules, 0)
            for band in range(len(lengths)):
                result[rows, columns, band, o] = mass[edges[band] : edges[band + 1]].sum(axis=0)
    return result
