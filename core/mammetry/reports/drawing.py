"""Drawing on a picture of a film, in the film's own coordinates."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from mammetry.blocks import Image, block_means, blur, grow
from mammetry.visibility.plate import flatten
from mammetry.visibility.shapes import Shape

PAPER, INK, FAINT = "#16191d", "#f2f2f2", "#a9b1ba"
KIND_COLOURS = ("#ffd24d", "#5cd6ff", "#8cf08c")
WARNING = "#ff7a6b"

_LONGEST_SIDE = 1400
_LEAST_PLATE_MM = 15.0

Place = tuple[float, float]


@cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


class FilmPicture:
    """The part of a film round some circles, with its shading removed so that faint details show."""

    def __init__(
        self,
        pixels: Image,
        sign: int,
        pixel_size: float,
        circles: Sequence[tuple[float, float, float]],
        details: Sequence[Shape],
    ) -> None:
        size = np.array(pixels.shape[::-1])
        places, radii = np.array(circles).reshape(-1, 3)[:, :2], np.array(circles).reshape(-1, 3)[:, 2:]
        margin = radii + 5 / pixel_size
        low = np.clip((places - margin).min(axis=0), 0, size - 1) if circles else 0 * size
        high = np.clip((places + margin).max(axis=0), low + 1, size) if circles else size
        (self.left, self.top), (right, bottom) = low.astype(int).tolist(), high.astype(int).tolist()
        part = pixels[self.top : bottom, self.left : right]
        side = max(1, max(part.shape) // _LONGEST_SIDE)
        self.scale = _LONGEST_SIDE / max(part.shape)
        self._matrix = np.array([[1, 0, 0.5 - self.left], [0, 1, 0.5 - self.top]]) * self.scale
        self._matrix[:, 2] -= 0.5
        zoom = self.scale * side
        smoothing = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        image = sign * cv2.resize(block_means(part, side), None, fx=zoom, fy=zoom, interpolation=smoothing)
        grey = _shown(image, pixel_size / self.scale, [shape.mapped(self._matrix) for shape in details])
        self.picture = Pillow.fromarray(grey.clip(0, 255).astype(np.uint8)).convert("RGB")
        self.pen = ImageDraw.Draw(self.picture)

    def at(self, place: Place) -> Place:
        x, y = self._matrix @ (*place, 1)
        return x, y

    def circle(self, place: Place, radius: float, colour: str, gap: float = 0) -> None:
        self.pen.circle(self.at(place), radius * self.scale + gap, outline=colour)

    def path(self, places: Sequence[Place], colour: str) -> None:
        self.pen.line([self.at(place) for place in places], fill=colour)

    def outline(self, place: Place, radius: float, ends: tuple[Place, Place] | None, colour: str) -> None:
        """Ring a detail, clear of the detail itself."""
        if ends is None or ends[0] == ends[1]:
            self.circle(place, radius, colour, gap=3)
            return
        start, stop = np.array(ends)
        along = (stop - start) / np.linalg.norm(stop - start) * (radius + 4 / self.scale)
        across = np.array([-along[1], along[0]])
        corners = [
            start - along - across,
            start - along + across,
            stop + along + across,
            stop + along - across,
        ]
        self.path([(x, y) for x, y in [*corners, corners[0]]], colour)

    def label(self, place: Place, text: str, colour: str, size: int = 18) -> None:
        """Text about a place, moved as far as it must be to stay in the picture."""
        x, y = self.at(place)
        half = font(size).getlength(text) / 2 + 2
        x, y = min(max(x, half), self.picture.width - half), min(max(y, size), self.picture.height - size)
        self.pen.text((x, y), text, colour, font(size), anchor="mm", stroke_width=2, stroke_fill=PAPER)


def _shown(image: Image, pixel_size: float, details: Sequence[Shape]) -> Image:
    """Grey levels: the plate under the details in units of its noise, and the rest dimly as it is."""
    low, high = np.percentile(image[::8, ::8], (1, 99))
    grey = 15 + 60 * np.clip((image - np.float32(low)) / np.float32(high - low + 1e-9), 0, 1)
    if min(image.shape) * pixel_size > _LEAST_PLATE_MM:
        plate = flatten(image, 1, pixel_size, (0, 0, image.shape[1], image.shape[0]), details)
        if plate.usable.any():
            flat = blur(plate.flat, 1.0)
            noise = 1.4826 * np.median(np.abs(flat[plate.usable][::7])) + 1e-9
            part = grey[: flat.shape[0], : flat.shape[1]]
            # The plate fades out towards its edges, where its background is least sure.
            inland = grow(plate.zone_blocks > 0, -2).astype(np.float32)
            weight = plate.pixels((2 * blur(inland, 2.0) - 1).clip(0, 1))
            part += weight * (100 + 62 * np.arcsinh(flat / np.float32(3.5 * noise)) - part)
    return np.asarray(grey)


def sheet(
    lines: Sequence[str], picture: Pillow.Image, panels: Sequence[tuple[str, Pillow.Image]] = ()
) -> bytes:
    """A PNG with a title and smaller lines over the picture, and a column of captioned panels beside it."""
    pad, caption = 14, 26
    top = pad + 36 + 24 * (len(lines) - 1) + pad // 2
    beside = max((panel.width + pad for _, panel in panels), default=0)
    text = max(font(18 if index else 26).getlength(line) for index, line in enumerate(lines))
    height = max(picture.height, sum(panel.height + caption + 6 for _, panel in panels))
    page = Pillow.new("RGB", (max(picture.width + beside, int(text)) + 2 * pad, top + height + pad), PAPER)
    pen = ImageDraw.Draw(page)
    pen.text((pad, pad), lines[0], INK, font(26))
    for index, line in enumerate(lines[1:]):
        pen.text((pad, pad + 36 + 24 * index), line, FAINT, font(18))
    page.paste(picture, (pad, top))
    for title, panel in panels:
        pen.text((picture.width + 2 * pad, top + 2), title, INK, font(17))
        page.paste(panel, (picture.width + 2 * pad, top + caption))
        top += panel.height + caption + 6
    return cv2.imencode(".png", cv2.cvtColor(np.asarray(page), cv2.COLOR_RGB2BGR))[1].tobytes()
