"""A picture of why two pixels match: both signatures, the plan as arrows, and cost against fraction."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from mammetry.films import Film
from mammetry.tables import write_table
from mammetry.transport import Explanation

FILES = ("explanation.json", "explanation.png", "moves.csv")

Place = tuple[Film, int, int]
"""A film, and the x and y of a pixel in it."""

_VIEW_MM = 12
_EXAMPLE, _OTHER, _KEPT = "#1f66b0", "#d9730d", "0.6"


def explanation_files(
    explanation: Explanation, bands: Sequence[float] = (), places: Sequence[Place] = ()
) -> dict[str, bytes]:
    """``bands`` labels the scales in mm. ``places``, the example's and the other's, adds views of both."""
    header = ("from_scale", "from_orientation", "to_scale", "to_orientation", "mass", "cost")
    moves = write_table(header, [(*m.source, *m.target, m.mass, m.cost) for m in explanation.moves])
    picture = io.BytesIO()
    explanation_figure(explanation, bands, places).savefig(picture, format="png")
    return dict(zip(FILES, (explanation.model_dump_json().encode(), picture.getvalue(), moves), strict=True))


def explanation_figure(
    explanation: Explanation, bands: Sequence[float] = (), places: Sequence[Place] = ()
) -> Figure:
    figure = Figure(figsize=(13 if places else 9.5, 8), dpi=110, layout="constrained")
    axes = figure.subplot_mosaic("0ep;1oc" if places else "ep;oc")
    figure.suptitle(
        f"Distance {explanation.distance:.3f} by {explanation.method}, "
        f"with {explanation.fraction:.0%} of the example matched",
        fontsize="x-large",
    )
    for n, (place, name) in enumerate(zip(places, ("Example", "Other pixel"), strict=False)):
        _view(axes[str(n)], place, name)

    example, other = np.array(explanation.example), np.array(explanation.other)
    degrees = 180 * explanation.rotation / example.shape[1]
    for name, signature, colours, title in (
        ("e", example, "Blues", "Example's signature"),
        ("o", other, "Oranges", "Other's signature" + (f", turned back {degrees:g}°" if degrees else "")),
    ):
        image = axes[name].imshow(signature, colours, vmin=0, vmax=max(example.max(), other.max()) or 1)
        figure.colorbar(image, label="Grey levels", shrink=0.8)
        _grid(axes[name], example.shape, bands, title)
    _plan(axes["p"], explanation, example.shape)
    _grid(axes["p"], example.shape, bands, "Transport plan")
    _curve(axes["c"], explanation)
    return figure


def _view(axes: Axes, place: Place, name: str) -> None:
    film, x, y = place
    reach = round(_VIEW_MM / 2 / film.require_pixel_size())
    left, top = max(x - reach, 0), max(y - reach, 0)
    patch = film.pixels[top : y + reach + 1, left : x + reach + 1]
    extent = left - 0.5, left + patch.shape[1] - 0.5, top + patch.shape[0] - 0.5, top - 0.5
    axes.imshow(patch, "gray", extent=extent)
    axes.plot(x, y, "o", markersize=26, fillstyle="none", color="yellow")
    axes.set(title=f"{name} at {x}, {y}", xlabel="x (pixels)", ylabel="y (pixels)")


def _grid(axes: Axes, shape: tuple[int, ...], bands: Sequence[float], title: str) -> None:
    scales, orientations = shape
    turns = range(0, orientations, -(-orientations // 6))
    axes.set_xticks(turns, [f"{180 * turn / orientations:.0f}°" for turn in turns])
    rows = range(0, scales, -(-scales // 16))
    axes.set_yticks(rows, [f"{bands[row]:g}" if len(bands) else str(row) for row in rows])
    axes.set(xlim=(-0.5, orientations - 0.5), ylim=(scales - 0.5, -0.5), aspect="auto", title=title)
    axes.set(xlabel="Orientation", ylabel="Size up to (mm)" if len(bands) else "Scale")


def _plan(axes: Axes, explanation: Explanation, shape: tuple[int, ...]) -> None:
    """Areas and arrow widths follow mass. An arrow that leaves by one side comes back in by the other."""
    spare, lacking = np.array(explanation.example), np.array(explanation.other)
    if explanation.method == "normalised":
        spare, lacking = (signature / (signature.sum() or 1) for signature in (spare, lacking))
    heaviest, kept, orientations = max(spare.max(), lacking.max()) or 1, np.zeros(shape), shape[1]
    for move in explanation.moves:
        spare[move.source] -= move.mass
        lacking[move.target] -= move.mass
        if move.source == move.target:
            kept[move.source] = move.mass
            continue
        (y, x), (to_y, to_x) = move.source, move.target
        turn = (to_x - x + orientations // 2) % orientations - orientations // 2
        style = {"arrowstyle": "-|>", "color": "black", "lw": 0.6 + 4 * move.mass / heaviest, "shrinkA": 0}
        for start in {x, to_x - turn}:
            arrow = axes.annotate(
                "", (start + turn, to_y), (start, y), arrowprops=style, annotation_clip=False
            )
            arrow.set_in_layout(False)
            if arrow.arrow_patch:
                arrow.arrow_patch.set_clip_box(axes.bbox)

    rows, columns = np.indices(shape)
    area = (200 / max(shape)) ** 2 / heaviest
    keys = [Line2D([], [], color="black", label="moves")]
    for masses, colour, face, label in (
        (kept, _KEPT, _KEPT, "stays"),
        (spare, _EXAMPLE, "none", "example only"),
        (lacking, _OTHER, "none", "other only"),
    ):
        shown = masses > 1e-9 * heaviest
        axes.scatter(columns[shown], rows[shown], area * masses[shown], facecolors=face, edgecolors=colour)
        keys.append(Line2D([], [], marker="o", ls="", color=colour, markerfacecolor=face, label=label))
    axes.legend(
        handles=keys,
        ncols=4,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.14),
        frameon=False,
        fontsize="small",
        columnspacing=0.8,
        handletextpad=0.3,
    )


def _curve(axes: Axes, explanation: Explanation) -> None:
    fraction, least = min(explanation.curve, key=lambda point: point[1])
    axes.plot(*np.transpose(explanation.curve), color="black")
    axes.plot(
        fraction, least, "o", color="crimson", label=f"Minimum: {least:.3f} at {fraction:.0%}", clip_on=False
    )
    if explanation.method == "partial":
        axes.plot(explanation.fraction, explanation.distance, "s", color=_EXAMPLE, label="Fraction asked for")
    axes.set(title="Partial matching", xlabel="Fraction of the example matched", ylabel="Mean cost of a unit")
    axes.set(xlim=(0, 1), ylim=(0, 1.05 * max(1, *(cost for _, cost in explanation.curve))))
    axes.grid(color="0.9")
    axes.legend(loc="lower left", framealpha=1)
