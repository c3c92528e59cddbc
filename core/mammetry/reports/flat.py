"""A flat field's variance map and noise power spectrum, as pictures and as a table."""

import io

import numpy as np
from matplotlib.figure import Figure

from mammetry.films import Film
from mammetry.phantoms.result import Score
from mammetry.tables import write_table

_VARIANCE_RANGE = 0.3
"""The colours span this share of the median variance, either side of it."""
_CURVES = (("All directions", "-"), ("Along x", "--"), ("Along y", ":"))


def flat_files(film: Film, score: Score) -> dict[str, bytes]:
    files = {"variance.png": _variance_picture(film, score)}
    if spectrum := score.curves.get("nps"):
        files["nps.png"] = _spectrum_picture(spectrum)
        files["nps.csv"] = write_table(("cycles_per_mm", "nps", "nps_x", "nps_y"), spectrum)
    return files


def _variance_picture(film: Film, score: Score) -> bytes:
    variance = np.ma.masked_less_equal(score.curves["variance_map"], 0)
    usual = float(np.median(variance.compressed()))
    height, width = film.pixels.shape
    figure = Figure(figsize=(6.4, float(np.clip(5 * height / width, 3, 9))), dpi=130, layout="constrained")
    axes = figure.add_subplot(title="Variance", xlabel="x (pixels)", ylabel="y (pixels)", facecolor="0.55")
    low, high = usual * (1 - _VARIANCE_RANGE), usual * (1 + _VARIANCE_RANGE)
    picture = axes.imshow(variance, "RdBu_r", vmin=low, vmax=high, extent=(0, width, height, 0))
    figure.colorbar(picture, label="Stored value² (grey: outside the block)", extend="both", shrink=0.8)
    return _png(figure)


def _spectrum_picture(spectrum: list[list[float]]) -> bytes:
    frequencies, *curves = np.transpose(spectrum)
    figure = Figure(figsize=(6.4, 4), dpi=130, layout="constrained")
    axes = figure.add_subplot(
        title="Noise power spectrum",
        xlabel="Frequency (cycles/mm)",
        ylabel="Stored value² × mm²",  # noqa: RUF001
    )
    for curve, (label, style) in zip(curves, _CURVES, strict=True):
        axes.plot(frequencies, curve, style, label=label)
    axes.set(xlim=(0, None), ylim=(0, 1.15 * np.max(curves)))
    axes.grid(color="0.9")
    axes.legend(frameon=False)
    return _png(figure)


def _png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png")
    return stream.getvalue()
