"""SNR and CNR of a raw film, from the cavity beside the insert."""

import math

import cv2
import numpy as np

from mammetry.blocks import blur, summit
from mammetry.films import Film
from mammetry.phantoms.acr.wax import Wax
from mammetry.phantoms.definition import AcrDefinition
from mammetry.phantoms.result import Measurement
from mammetry.phantoms.signal import UNKNOWN_INTENT, signal_measurements
from mammetry.registration.insert import Insert
from mammetry.registration.pose import Points
from mammetry.visibility.statistics import polynomial_trend, robust_sd

_LEAST_ROUNDNESS = 0.5
"""Of 1 for an edge that faces the centre all the way round. A straight edge or a corner gives under 0.35."""
_LEAST_BACKGROUND_MM2 = 100.0
_BACKGROUND_MM = (2.5, 7.5)
"""The ring outside the cavity's edge in which the background is measured."""


def measure_signal(
    film: Film, wax: Wax, definition: AcrDefinition, insert: Insert | None
) -> tuple[dict[str, Measurement], list[str]]:
    """The measurements, and notes on any that are left out or rest on less than they should."""
    # Raw values rise with exposure, so dense things are stored low.
    if film.acquisition.intent == "processed" or (wax.sign > 0) != film.inverted:
        return {}, ["SNR and CNR are measured only on raw films, whose values rise with exposure."]
    notes = [UNKNOWN_INTENT] if film.acquisition.intent is None else []
    offset = definition.offset_for(film.acquisition.manufacturer)
    step = None
    if insert and (levels := _at_cavity(film, wax.sign, definition, insert)):
        mean, deviation, step = levels
    else:
        plate = wax.plate
        mean = float(plate.level_blocks[plate.empty_blocks].mean())
        mean = 2**film.bits - 1 - mean if film.inverted else mean
        deviation = float(plate.noise_blocks[plate.empty_blocks].mean())
        if definition.cavity is not None:
            notes.append("The cavity was not found, so CNR was not measured and SNR is that of the wax.")
    if mean <= offset or deviation <= 0:
        return {}, [f"SNR and CNR were not measured: the film has no signal above the offset of {offset:g}."]
    measurements = signal_measurements(mean, deviation, offset)
    if step is not None:
        measurements["cnr"] = Measurement(value=step / deviation)
        measurements["contrast"] = Measurement(value=100 * step / (mean - offset), unit="%")
    return measurements, notes


def _at_cavity(
    film: Film, sign: int, definition: AcrDefinition, insert: Insert
) -> tuple[float, float, float] | None:
    """The background's mean and standard deviation, and how far the cavity lies above it."""
    if definition.cavity is None or definition.insert is None:
        return None
    pose = insert.pose
    per_mm, radius = pose.pixels_per_mm, definition.cavity.diameter / 2
    half = np.array([definition.insert.width, definition.insert.length]) / 2
    centre = _find_cavity(insert, sign, half, radius, definition.cavity.reach)
    if centre is None:
        return None
    near, far = radius + _BACKGROUND_MM[0], radius + _BACKGROUND_MM[1]
    (left, top), (right, bottom) = np.clip([centre - far * per_mm, centre + far * per_mm], 0, None).astype(
        int
    )
    stored = film.pixels[top:bottom, left:right].astype(np.float32)
    stored = 2**film.bits - 1 - stored if film.inverted else stored
    x, y = (
        np.arange(extent, dtype=np.float32) + start
        for extent, start in zip(stored.shape[::-1], (left, top), strict=True)
    )
    distance = np.sqrt((x - float(centre[0])) ** 2 + (y - float(centre[1]))[:, None] ** 2) / per_mm
    ring = (distance > near) & (distance < far)
    corners = pose.to_film((half + 2) * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])) - (left, top)
    cv2.fillConvexPoly(ring.view(np.uint8), corners.astype(np.int32), (0,))
    inside, smooth = distance < 0.7 * radius, blur(stored, per_mm)
    if not (inside[::4, ::4].any() and ring[::4, ::4].any()):
        return None
    # The ring may run into a shadow or raw beam, which lie much further from its level than the cavity does.
    around, within = (float(np.median(smooth[::4, ::4][part[::4, ::4]])) for part in (ring, inside))
    ring &= np.abs(smooth - around) < max(
        abs(within - around), robust_sd((stored - smooth)[::4, ::4][ring[::4, ::4]])
    )
    ring = cv2.erode(ring.view(np.uint8), np.ones((round(per_mm),) * 2, np.uint8)).view(bool)
    if np.count_nonzero(ring) < _LEAST_BACKGROUND_MM2 * per_mm**2:
        return None
    background = polynomial_trend(stored, ring, 1)
    excess = stored - background
    step = float(np.median(excess[inside]))
    deviation = robust_sd(excess[ring])
    if robust_sd(excess[inside] - step) > 1.5 * deviation:
        return None
    step += float((excess[inside] - step).clip(-4 * deviation, 4 * deviation).mean())
    return float(background[inside].mean(dtype=np.float64)), deviation, step


def _find_cavity(insert: Insert, sign: int, half: Points, radius: float, reach: float) -> Points | None:
    """The centre of the circle, outside the insert, whose edge best faces away from a less dense inside."""
    pose, cells, side = insert.pose, insert.cells, insert.step
    across, down = (cv2.Sobel(cells, -1, dx, 1 - dx, ksize=5) for dx in (1, 0))
    strength = sign * (cv2.magnitude(across, down) + np.float32(1e-12))
    per_mm = pose.pixels_per_mm / side
    along = np.arange(-math.ceil(radius * per_mm) - 2, math.ceil(radius * per_mm) + 3, dtype=np.float32)
    distance = np.hypot(along, along[:, None])
    ring = np.clip(1.5 - np.abs(distance - radius * per_mm), 0, 1)
    outward = (ring / ring.sum() * along / np.maximum(distance, 1)).astype(np.float32)
    roundness = cv2.filter2D(across / strength, -1, outward) + cv2.filter2D(down / strength, -1, outward.T)
    rows, columns = np.nonzero(roundness > _LEAST_ROUNDNESS)
    places = (np.column_stack([columns, rows]) + 0.5) * side - 0.5
    beyond = (np.abs(pose.to_phantom(places)) - half).max(axis=1)
    allowed = np.flatnonzero((beyond > radius) & (beyond <= reach))
    if not len(allowed):
        return None
    best = allowed[roundness[rows, columns][allowed].argmax()]
    return np.asarray(np.add(summit(roundness, columns[best], rows[best]), 0.5) * side - 0.5)
