"""The files of a scored film."""

import json
from collections.abc import Iterator

from mammetry.films import FilmSource, read_film
from mammetry.phantoms.result import Score
from mammetry.reports.score_overlay import overlay
from mammetry.tables import write_table

_COLUMNS = ("kind", "group", "detail", "x", "y", "visibility", "grade", "not_measured")


def score_files(film: FilmSource, score: Score) -> dict[str, bytes]:
    image = read_film(film, pixel_size=score.pixel_size)
    files = {
        "result.json": json.dumps(score.to_dict(), indent=2).encode(),
        "details.csv": write_table(_COLUMNS, _rows(score)),
        "overlay.png": overlay(image, score),
    }
    if score.phantom_kind == "flat":
        from mammetry.reports.flat import flat_files

        files |= flat_files(image, score)
    return files


def _rows(score: Score) -> Iterator[tuple[object, ...]]:
    """A row for each grade."""
    for group in score.groups:
        for index, grade in enumerate(group.grades or [None]):
            placed = len(group.grades or []) > 1 and index < len(group.details)
            thing = group.details[index] if placed else group
            known = (placed or len(group.grades or []) == 1) and thing.visibility is not None
            visibility = round(thing.visibility or 0, 2) if known else None
            x, y = round(thing.x, 1), round(thing.y, 1)
            yield group.kind, group.name, index + 1, x, y, visibility, grade, group.not_measured
