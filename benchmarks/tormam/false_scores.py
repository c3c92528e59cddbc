"""No wrong film is scored, and no absent detail earns a grade."""

from collections import Counter
from typing import NamedTuple

from benchmarks.tormam.site import Report, Site, attempt, table
from mammetry import FilmRejected, simulation

DIRT = {"dust": 1000, "dead_pixels": 1000}
"""About two of each in every group of particles."""


class Outcome(NamedTuple):
    film: str
    answer: str
    fault: str | None


def trial(site: Site) -> list[Outcome]:
    layout, seed = site.layout, site.seed
    wrong = {
        "another layout": simulation.tormam(seed + 500),
        "another copy of the layout": simulation.tormam(seed, copy=1),
        "a plain block": simulation.flat_block(),
        "a breast": simulation.breast(seed),
        "an ACR phantom": simulation.acr_small(seed) if seed % 2 else simulation.acr_dm(seed),
    }
    outcomes = []
    for film, other in wrong.items():
        shot = site.expose(other)
        scored = not isinstance(site.score(shot), FilmRejected)
        outcomes.append(Outcome(film, "rejected", f"{site.name(film, shot)}: scored" if scored else None))

    absent = {
        "no details": (None, {}),
        "no details, with dust and dead pixels": (None, DIRT),
        "no particles, with dust and dead pixels": ("particles", DIRT),
        "no filaments, processed, with dead lines": ("filament", {"output": "processed", "dead_lines": 20}),
        "no disks, at three times the dose": ("disk", {"dose": 3}),
    }
    for film, (kind, settings) in absent.items():
        shot = site.expose(layout.without(kind), **settings)
        result = attempt(shot.film, site.enrolment[0])
        if isinstance(result, FilmRejected):
            fault = f"rejected: {result}"
        else:
            gone = [group for group in result.groups if kind in (None, group.kind)]
            # A dead line through a group spoils it, so "not measured" is then a right answer too.
            wrong_groups = [g for g in gone if (any(g.grades) if g.grades else "dead_lines" not in settings)]
            fault = ", ".join(f"{group.kind} {group.name} {group.grades}" for group in wrong_groups)
        answer = "0, or not measured" if "dead_lines" in settings else "those details total 0"
        outcomes.append(Outcome(film, answer, f"{site.name(film, shot)}: {fault}" if fault else None))
    return outcomes


def report(trials: list[list[Outcome]]) -> Report:
    outcomes = [outcome for outcomes in trials for outcome in outcomes]
    wrong = Counter(outcome.film for outcome in outcomes if outcome.fault)
    rows = [(film, answer, f"{len(trials) - wrong[film]} of {len(trials)}") for film, answer, _ in trials[0]]
    return Report(table(("Film", "Right answer", "Given"), rows), [o.fault for o in outcomes if o.fault])
