"""Guesses at a pose from pairs of blobs, for a phantom with few landmarks.

One stray object can spoil the surroundings of all its anchors, but not the distances between them.
"""

import numpy as np
from numpy.typing import NDArray

from mammetry.blocks import sample
from mammetry.registration.landmarks import Landmarks
from mammetry.registration.pose import Points
from mammetry.registration.scene import Scene

_ANCHORS, _BLOBS, _PROBES, _GUESSES = 6, 40, 256, 4
_LEAST_APART_MM = 12.0
_SCALE_TOLERANCE = 0.15


def guesses_from_pairs(scene: Scene, landmarks: Landmarks) -> list[tuple[NDArray[np.float64], int, Points]]:
    """Matrices from phantom mm to the scene's grid, each with its polarity and its anchor, best first."""
    anchors, samples = landmarks.anchors[0][:_ANCHORS], landmarks.samples
    blobs, signs = scene.blobs[0][:_BLOBS] @ (1, 1j), scene.blobs[1][:_BLOBS]
    probes = np.argsort(-np.abs(samples.values))[:_PROBES]
    first, second = np.triu_indices(len(anchors), 1)
    start, end = np.nonzero(signs[:, None] == signs)
    found = []
    for hand in (1, -1):
        # As complex numbers, a turn with a change of scale is one product.
        own = anchors @ (hand, 1j)
        spans = own[second] - own[first]
        turns = (blobs[end] - blobs[start]) / spans[:, None]
        fitting = np.abs(np.abs(turns) * scene.step - 1) < _SCALE_TOLERANCE
        pair, match = np.nonzero(fitting & (np.abs(spans) > _LEAST_APART_MM)[:, None])
        if not len(pair):
            continue
        turns, polarity = turns[pair, match], signs[start[match]]
        shifts = blobs[start[match]] - turns * own[first[pair]]
        places = turns[:, None] * (samples.places[probes] @ (hand, 1j)) + shifts[:, None]
        merits = polarity * (
            sample(scene.smooth, np.stack([places.real, places.imag], -1)) @ samples.values[probes]
        )
        for best in np.argsort(-merits)[:_GUESSES]:
            turn, shift = turns[best], shifts[best]
            matrix = np.array(
                [[hand * turn.real, -turn.imag, shift.real], [hand * turn.imag, turn.real, shift.imag]]
            )
            found.append((merits[best], (matrix, int(polarity[best]), anchors[first[pair[best]]])))
    return [guess for _, guess in sorted(found, key=lambda each: -each[0])[:_GUESSES]]
