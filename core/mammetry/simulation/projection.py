"""The noiseless picture: the fraction of the beam that reaches each pixel."""

import math
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from mammetry.simulation.exposure import Geometry
from mammetry.simulation.layout import Detail, Layout, Tissue

Image = NDArray[np.float32]

_TISSUE_STEP = 0.2  # mm
_SUBPIXEL_BITS = 4


@lru_cache(maxsize=1)
def transmission(layout: Layout, geometry: Geometry) -> Image:
    """Read-only, since repeat exposures share it."""
    picture = blurred(np.exp(-_bulk(layout, geometry)), geometry.blur / geometry.pixel_size)
    for detail in layout.details:
        patch, left, top = shadow(detail, geometry)
        rows = slice(max(top, 0), max(min(top + patch.shape[0], geometry.height), 0))
        columns = slice(max(left, 0), max(min(left + patch.shape[1], geometry.width), 0))
        if (under := picture[rows, columns]).size:
            under *= 1 - patch[rows.start - top :, columns.start - left :][: under.shape[0], : under.shape[1]]
    picture.flags.writeable = False
    return picture


def shadow(detail: Detail, geometry: Geometry) -> tuple[Image, int, int]:
    """The fraction of the beam that a detail stops, as a patch of pixels and its left and top.

    It is drawn and blurred on a finer grid, so that a detail smaller than a pixel keeps its true mass.
    """
    fine = min(max(math.ceil(10 / (detail.size * geometry.scale)), 2), 16)
    sigma = geometry.blur / geometry.pixel_size
    cos, sin = math.cos(math.radians(detail.angle)), math.sin(math.radians(detail.angle))
    x, y = geometry.to_film((detail.x, detail.y))
    half_length = np.abs(geometry.matrix[:2, :2] @ (cos, sin)) * detail.length / 2
    reach = half_length + detail.size / 2 * geometry.scale + 4 * sigma + 1
    left, top = math.floor(x - reach[0]), math.floor(y - reach[1])
    width, height = (math.ceil(2 * side) + 2 for side in reach)

    dx = ((np.arange(width * fine) + 0.5) / fine - 0.5 + left - x).astype(np.float32)
    dy = ((np.arange(height * fine) + 0.5) / fine - 0.5 + top - y).astype(np.float32)[:, None]
    (a, b), (c, d) = (np.array([[cos, sin], [-sin, cos]]) @ geometry.inverse).tolist()
    thickness = _thickness(detail, along=a * dx + b * dy, across=c * dx + d * dy)
    stopped = blurred(1 - np.exp(-float(detail.contrast) * thickness), sigma * fine)
    return (
        np.asarray(cv2.resize(stopped, (width, height), interpolation=cv2.INTER_AREA), np.float32),
        left,
        top,
    )


def blurred(image: Image, sigma: float) -> Image:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32) if sigma > 0 else image


def _thickness(detail: Detail, along: Image, across: Image) -> Image:
    """As a fraction of the greatest."""
    radius = float(detail.size) / 2
    if detail.shape == "rod":
        inside = np.maximum(1 - (across / radius) ** 2, 0) * (np.abs(along) <= detail.length / 2)
    else:
        inside = np.maximum(1 - (along**2 + across**2) / radius**2, 0)
        if detail.arc < 1:
            inside *= np.arctan2(across, along) % (2 * np.pi) < 2 * np.pi * detail.arc
    profile = (
        np.sign(inside) if detail.shape == "disk" else inside if detail.shape == "lens" else np.sqrt(inside)
    )
    return np.asarray(profile, np.float32)


def _bulk(layout: Layout, geometry: Geometry) -> Image:
    """The attenuation of the slabs and tissue."""
    size = (geometry.width, geometry.height)
    attenuation = np.zeros(size[::-1], np.float32)
    if layout.tissue:
        texture, (left, top) = _texture(layout.tissue)
        matrix = geometry.matrix @ [[_TISSUE_STEP, 0, left], [0, _TISSUE_STEP, top], [0, 0, 1]]
        cv2.warpAffine(texture, matrix[:2], size, attenuation, cv2.INTER_LINEAR)
    for slab in layout.slabs:
        cover = _filled(geometry.to_film(slab.outline), size)
        left, top, width, height = cv2.boundingRect(cover)
        box = np.s_[top : top + height, left : left + width]
        attenuation[box] += cover[box] * np.float32(slab.attenuation / 255)
    return attenuation


def _filled(outline: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.uint8]:
    cover = np.zeros(size[::-1], np.uint8)
    corners = np.rint(outline * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(cover, [corners], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
    return cover


@lru_cache(maxsize=4)
def _texture(tissue: Tissue) -> tuple[Image, tuple[float, float]]:
    """Noise whose power falls as the cube of frequency, as a mammogram's does, and its top left corner."""
    outline = np.array(tissue.outline)
    corner = outline.min(axis=0) - 1
    sides = (outline.max(axis=0) + 1 - corner) / _TISSUE_STEP
    width, height = (2 * cv2.getOptimalDFTSize(math.ceil(side / 2)) for side in sides)
    frequency = np.hypot(np.fft.fftfreq(height, _TISSUE_STEP)[:, None], np.fft.rfftfreq(width, _TISSUE_STEP))
    white = np.random.default_rng(tissue.seed).standard_normal((height, width), np.float32)
    texture = np.fft.irfft2(np.fft.rfft2(white) * (np.hypot(frequency, 0.04) ** -1.5).astype(np.float32))
    texture = (texture - texture.mean()) * (tissue.strength / texture.std()) + tissue.attenuation

    cover = _filled((outline - corner) / _TISSUE_STEP, (width, height))
    if tissue.taper:
        depth = cv2.distanceTransform(cover, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * _TISSUE_STEP
        texture *= np.sqrt(1 - np.maximum(1 - depth / tissue.taper, 0) ** 2)
    return (texture * cover / 255).astype(np.float32), (corner[0], corner[1])
