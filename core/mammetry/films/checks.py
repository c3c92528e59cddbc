"""The rules that hold for a film in any container."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.errors import FilmRejected

MAX_PIXELS = 120_000_000


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise FilmRejected(
            "too_large",
            f"The film is {width} x {height} pixels, over the limit of {MAX_PIXELS // 10**6} megapixels.",
        )


def multi_frame(frames: int) -> FilmRejected:
    return FilmRejected("multi_frame", f"The file holds {frames} frames. Send a single 2-D exposure.")


def truncated() -> FilmRejected:
    return FilmRejected("truncated", "The file ends before its pixels do. Export or send it again.")


def grey(pixels: NDArray[Any]) -> NDArray[Any]:
    """The one plane of a grey image, which may have been saved as RGB or with an alpha channel."""
    if pixels.ndim == 2:
        return pixels
    plane = pixels[..., 0]
    if pixels.shape[-1] >= 3 and not all(np.array_equal(plane, pixels[..., other]) for other in (1, 2)):
        raise FilmRejected("colour_image", "This is a colour image. Export the film as grey levels.")
    return np.ascontiguousarray(plane)
