"""The files of a search: its result, tables, distance map and pictures."""

import io
import json
import math
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from mammetry.blocks import block_means
from mammetry.search import Cluster, Match, Search
from mammetry.search.breast import Tissue
from mammetry.search.ranking import pooled
from mammetry.tables import write_table

FILES = (
    "result.json",
    "matches.csv",
    "clusters.csv",
    "distances.tif",
    "similarity.png",
    "film.png",
    "overlay.png",
)

LONGEST_SIDE = 2048
"""A larger film's pictures are reduced by a whole factor. The distance map never is."""

_SMALLEST_OVERLAY = 700
_NUMBERED = 20
_SKIN = 4  # mm shown beyond the breast's outline
_MATCH, _CLUSTER = (90, 255, 255), (255, 200, 60)  # blue, green, red

Picture = NDArray[np.uint8]


def match_files(search: Search) -> dict[str, bytes]:
    factor = math.ceil(max(search.distances.shape) / LONGEST_SIDE)
    distances = pooled(search.distances, factor)
    film = _film_picture(search, factor, ~np.isnan(distances))
    return {
        "result.json": json.dumps(search.to_dict(), indent=2).encode(),
        "matches.csv": _table(Match, search.matches),
        "clusters.csv": _table(Cluster, search.clusters),
        "distances.tif": _tiff(search.distances),
        "similarity.png": _in_colour(_similarity(distances)),
        "film.png": _png(film),
        "overlay.png": _png(_overlay(search, film, factor)),
    }


def _table(kind: type[Match | Cluster], rows: tuple[Match | Cluster, ...]) -> bytes:
    ranked = ((rank, *row.to_dict().values()) for rank, row in enumerate(rows, 1))
    return write_table(("rank", *kind.model_fields), ranked)


def _tiff(distances: NDArray[np.float32]) -> bytes:
    file = io.BytesIO()
    tifffile.imwrite(file, distances, photometric="minisblack", metadata=None)
    return file.getvalue()


def _png(picture: Picture) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def _in_colour(picture: Picture) -> bytes:
    """A PNG with a palette that runs from black through red to pale yellow, ever brighter."""
    image, file = Image.fromarray(picture), io.BytesIO()
    image.putpalette(
        cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1].tobytes()
    )
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def _ramp(values: NDArray[Any], black: float, white: float) -> Picture:
    share = (values - np.float32(black)) * np.float32(255 / ((white - black) or 1))
    return np.asarray(np.fmin(np.fmax(share, 0), 255) + 0.5, np.uint8)


def _similarity(distances: NDArray[np.float32]) -> Picture:
    """Black at the median, which is plain tissue. The examples' own zeros do not set the bright end."""
    known = distances[np.isfinite(distances)]
    if not known.size or known.min() == known.max():
        return np.zeros(distances.shape, np.uint8)
    best, usual = np.percentile(known, (0.02, 50))
    return _ramp(distances, *((usual, best) if best < usual else (known.max(), known.min())))


def _film_picture(search: Search, factor: int, searched: NDArray[np.bool_]) -> Picture:
    """The film, black where it is neither breast nor searched, because a label there may name the patient."""
    pixels = search.film.pixels
    if short := [(0, -side % factor) for side in pixels.shape if factor > 1]:
        pixels = np.pad(pixels, short, mode="edge")
    grey = block_means(pixels, factor)
    dark, bright = np.percentile(grey[searched], (15, 99.9))
    picture = _ramp(grey, dark - 0.5 * (bright - dark), bright + 0.1 * (bright - dark))
    if (breast := Tissue(search.film).breast(_SKIN)) is not None:
        picture *= searched | breast[::factor, ::factor]
    return picture


def _overlay(search: Search, film: Picture, factor: int) -> Picture:
    """Matches in small yellow rings, and clusters in large blue ones, each with its rank."""
    zoom = max(1, _SMALLEST_OVERLAY // max(film.shape))
    picture = np.asarray(cv2.cvtColor(film.repeat(zoom, 0).repeat(zoom, 1), cv2.COLOR_GRAY2BGR), np.uint8)
    scale, pen = zoom / factor, max(1, round(max(picture.shape) / 800))
    small = max(5 * pen, 0.8 * search.result.example_size / search.result.pixel_size * scale)

    def ring(at: Match | Cluster, radius: float, colour: tuple[int, int, int], label: str) -> None:
        x, y, r = round((at.x + 0.5) * scale - 0.5), round((at.y + 0.5) * scale - 0.5), round(radius)
        corner = (x + r + 2, y + 4 * pen) if isinstance(at, Match) else (x - 8 * pen, y - r - 4 * pen)
        cv2.circle(picture, (x, y), r, (0, 0, 0), pen + 1, cv2.LINE_AA)
        cv2.circle(picture, (x, y), r, colour, pen, cv2.LINE_AA)
        for ink, (dx, dy) in (((0, 0, 0), (1, 1)), ((0, 0, 0), (-1, -1)), (colour, (0, 0))):
            place = corner[0] + dx, corner[1] + dy
            cv2.putText(
                picture, label, place, cv2.FONT_HERSHEY_SIMPLEX, 0.3 + 0.15 * pen, ink, 1, cv2.LINE_AA
            )

    for rank, cluster in reversed(list(enumerate(search.clusters[:5], 1))):
        ring(cluster, cluster.radius * scale + small, _CLUSTER, f"C{rank}")
    for rank, found in reversed(list(enumerate(search.matches, 1))):
        ring(found, small, _MATCH, str(rank) if rank <= _NUMBERED else "")
    return picture
