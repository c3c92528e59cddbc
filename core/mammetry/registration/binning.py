"""A coarser copy of an image, made of the means of square cells."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray


def binned(image: NDArray[Any], step: int) -> NDArray[np.float32]:
    """The mean of each whole ``step`` x ``step`` cell. Rows and columns left over are dropped."""
    rows, columns = image.shape[0] // step, image.shape[1] // step
    bands = image[: rows * step, : columns * step].reshape(rows, step, -1).sum(axis=1, dtype=np.float32)
    return np.asarray(cv2.resize(bands, (columns, rows), interpolation=cv2.INTER_AREA) / np.float32(step))


def unbinned(cells: ArrayLike, step: int) -> NDArray[np.float64]:
    """Places on a binned image, as places on the original."""
    return (np.asarray(cells, np.float64) + 0.5) * step - 0.5


def enlarged(cells: NDArray[Any], step: int, shape: tuple[int, ...], *, smooth: bool = True) -> NDArray[Any]:
    """A binned image on the original's grid again. Its edge cells carry on to the original's edges."""
    matrix = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2]])
    flags = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
    return cv2.warpAffine(cells, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
