"""The files by which a person checks an enrolment, and corrects it."""

import textwrap

from mammetry.enrolment import Proposal
from mammetry.films import FilmSource, read_film
from mammetry.phantoms.phantom import Phantom
from mammetry.phantoms.regions import GROUPS
from mammetry.reports.drawing import KIND_COLOURS, FilmPicture, sheet
from mammetry.visibility.shapes import Shape

_GROUP_MM = 12.0


def enrolment_files(first_film: FilmSource, phantom: Phantom) -> dict[str, bytes]:
    pose, proposal = phantom.first_pose, Proposal.of(phantom)
    circles = [(click.x, click.y, _GROUP_MM * pose.pixels_per_mm) for click in proposal.clicks]
    pixels = read_film(first_film).pixels
    picture = FilmPicture(
        pixels,
        -1 if phantom.first_negative else 1,
        1 / pose.pixels_per_mm,
        circles,
        [Shape(x, y, 1) for x, y, _ in circles],
    )
    colours = dict(zip(GROUPS[phantom.kind], KIND_COLOURS, strict=True))
    for group, (kind, name, x, y) in zip(phantom.groups, proposal.clicks, strict=True):
        for detail in group.details:
            shape = detail.shape.mapped(pose.matrix)
            picture.outline((shape.x, shape.y), shape.radius, shape.ends, colours[kind])
        arm = 0.7 * pose.pixels_per_mm
        picture.path([(x - arm, y), (x + arm, y)], colours[kind])
        picture.path([(x, y - arm), (x, y + arm)], colours[kind])
        picture.label((x, y - 7 * pose.pixels_per_mm), f"{kind} {name}", colours[kind])
    lines = [
        f"{phantom.name}     enrolled from {phantom.films} film{'s' * (phantom.films > 1)}",
        "Crosses are the places in regions.csv. Outlines are the details that were found.",
        *textwrap.wrap(" ".join(phantom.notes), 140),
    ]
    return {"regions.csv": proposal.to_csv(), "enrolment.png": sheet(lines, picture.picture)}
