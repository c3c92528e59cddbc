"""Making a region and the tiles around it comparable."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.texture.glcm import LEVELS, Levels

Tiles = NDArray[np.float32]

GREY_RANGE = (-4.0, 12.0)
"""What the 64 levels span, in standard deviations of the background's noise."""
LEAST_TILES = 2


def dither(tiles: Tiles) -> Tiles:
    """Spread each value over its grey level, in the same way every time.

    On a film with few grey levels to its noise, each tile would otherwise fill its own comb of the 64.
    """
    steps = np.diff(np.unique(tiles[0]))
    spread = np.random.default_rng(0).random(tiles.shape, np.float32)
    return np.asarray(tiles + spread * np.median(steps), np.float32) if steps.size else tiles


def flatten(tiles: Tiles) -> Tiles:
    """Take a plane out of each tile. Brightness slopes, such as the heel effect, would pass for texture."""
    flat = tiles - _planes(tiles)
    # The first fit leans towards bright details; clipping them out brings it back to the background.
    limit = 2 * np.abs(flat).mean(axis=(1, 2), keepdims=True)
    return flat - _planes(np.clip(flat, -limit, limit))


def plain(tiles: Tiles) -> Tiles:
    """The flattened tiles that hold only background, or else the ``LEAST_TILES`` nearest to that."""
    smooth = np.array([cv2.blur(tile, (5, 5))[2:-2, 2:-2] for tile in tiles])
    spread, lumps, peak = tiles.std(axis=(1, 2)), smooth.std(axis=(1, 2)), np.abs(smooth).max(axis=(1, 2))
    if not spread.any():
        return tiles
    # A blank tile, of padding or saturated raw beam, is no sample of the noise.
    usual_spread, usual_lumps = (np.quantile(v[spread > 0], 0.4, method="lower") for v in (spread, lumps))
    oddness = np.maximum.reduce(
        [np.abs(spread / usual_spread - 1) / 0.12, (lumps / usual_lumps - 1) / 0.2, peak / usual_lumps / 5.5]
    )
    return tiles.compress(oddness <= max(1, np.sort(oddness)[LEAST_TILES - 1]), axis=0)


def quantise(tiles: Tiles, noise: float) -> Levels:
    """One linear mapping for all the tiles, tied to the noise so that no vendor's grey scale matters."""
    low, high = GREY_RANGE
    return np.asarray(np.clip((tiles / noise - low) * (LEVELS / (high - low)), 0, LEVELS - 1), np.uint16)


def _planes(tiles: Tiles) -> Tiles:
    """The least-squares plane of each tile."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in tiles.shape[1:])
    rows, columns = tiles.mean(axis=2), tiles.mean(axis=1)
    down = rows.mean(axis=1, keepdims=True) + np.outer(rows @ y / (y @ y), y)
    across = np.outer(columns @ x / (x @ x), x)
    return np.asarray(down[:, :, None] + across[:, None, :], np.float32)
