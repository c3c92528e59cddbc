"""Films from another generator, whose names say what was done to them.

The folder holds reference-*.dcm and regions.csv, and any of the films in ``ANSWERS`` and another-layout.dcm.
A truth.csv (film, kind, group, x, y) in it or beside it adds the check on places.
"""

import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.tormam.registration import LIMIT
from benchmarks.tormam.site import Report, attempt, table
from mammetry import FilmRejected
from mammetry.enrolment import enrol
from mammetry.phantoms.result import Score
from mammetry.tables import read_table, write_table

COLUMNS = ("kind", "group", "x", "y")
Truth = dict[str, dict[tuple[str, str], tuple[float, float]]]


def _particles(result: Score) -> list[float]:
    return [(result.group("particles", name).grades or [math.nan])[0] for name in "ABCDEF"]


def _near(result: Score, usual: list[Score], kinds: tuple[str, ...]) -> bool:
    """Totals within a tenth of the references' mean, or within 1."""
    means = {kind: fmean(each.totals[kind] or 0 for each in usual) for kind in kinds}
    return all(abs((result.totals[kind] or 0) - mean) <= max(mean / 10, 1) for kind, mean in means.items())


def _ratio(result: Score, usual: list[Score]) -> float:
    return (result.quality_index or math.nan) / fmean(each.quality_index or math.nan for each in usual)


ANSWERS: dict[str, tuple[str, Callable[[Score, list[Score]], bool]]] = {
    "reference": ("particles A 3, F 0 or 1", lambda r, _: _particles(r)[0] == 3 and _particles(r)[5] <= 1),
    "turned": (
        "like the references",
        lambda r, u: _near(r, u, tuple(r.totals)) and abs(_ratio(r, u) - 1) < 0.05,
    ),
    "quarter-dose": (
        "lower grades, half the index",
        lambda r, u: (
            abs(_ratio(r, u) - 0.5) < 0.06
            and all((n or 0) < (u[0].totals[k] or 0) for k, n in r.totals.items())
        ),
    ),
    "processed": ("scored", lambda r, _: None not in r.totals.values()),
    "fine-pixels": ("scored", lambda r, _: None not in r.totals.values()),
    "no-particles": (
        "particles 0, the rest unchanged",
        lambda r, u: _particles(r) == [0] * 6 and _near(r, u, ("filament", "disk")),
    ),
}


def examine(folder: Path) -> Report:
    references, truth = sorted(folder.glob("reference*.dcm")), _truth(folder)
    phantom = enrol(references, folder / "regions.csv")
    others = [path for name in ANSWERS if name != "reference" and (path := folder / f"{name}.dcm").exists()]
    results = {path.stem: attempt(path, phantom) for path in references + others}
    usual = [result for path in references if isinstance(result := results[path.stem], Score)]
    rows = []
    for name, result in results.items():
        answer, right = ANSWERS.get(name, ANSWERS["reference"])
        rows.append(
            _row(name, result, answer, isinstance(result, Score) and right(result, usual), truth.get(name))
        )

    if (stranger := folder / "another-layout.dcm").exists():
        result = attempt(stranger, phantom)
        rows.append(_row(stranger.stem, result, "rejected", isinstance(result, FilmRejected), None))
        if places := truth.get(stranger.stem):
            clicks = write_table(COLUMNS, [(*key, round(x), round(y)) for key, (x, y) in places.items()])
            result = attempt(stranger, enrol([stranger], clicks))
            rows.append(
                _row(f"{stranger.stem}, enrolled", result, "scored", isinstance(result, Score), places)
            )
    header = ("Film", "Index", "Particles A-F", "Totals", "Worst group, mm", "Right answer", "Given")
    return Report(table(header, rows), [f"{row[0]}: {row[1:]}" for row in rows if row[-1] == "no"])


def _row(
    name: str,
    result: Score | FilmRejected,
    answer: str,
    right: bool,
    places: dict[tuple[str, str], tuple[float, float]] | None,
) -> tuple[str, ...]:
    if isinstance(result, FilmRejected):
        return name, "", "", "", "", answer, "yes" if right else "no"
    misses = [math.dist((g.x, g.y), places[g.kind, g.name]) for g in result.groups] if places else [math.nan]
    error = max(misses) * (result.pixel_size or math.nan)
    return (
        name,
        f"{result.quality_index or math.nan:.1f}",
        " ".join(f"{grade:g}" for grade in _particles(result)),
        " / ".join(map(str, result.totals.values())),
        f"{error:.2f}" if places else "",
        answer,
        "yes" if right and not error > LIMIT else "no",
    )


def _truth(folder: Path) -> Truth:
    truth: Truth = {}
    for path in filter(Path.exists, (folder / "truth.csv", folder.resolve().parent / "truth.csv")):
        for row in read_table(path, ("film", *COLUMNS)):
            if (film := path.parent / row["film"]).parent.resolve() == folder.resolve():
                truth.setdefault(film.stem, {})[row["kind"], row["group"]] = row.number("x"), row.number("y")
    return truth
