"""False alarms and detection by the default limits, on simulated series with a ten-film baseline.

The rates come from numbers: the quality index goes as the root of dose, with log-normal scatter. The last
table comes from simulated films, scored and judged as a site's would be.
"""

import statistics
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

import click
import numpy as np

import mammetry
from mammetry import simulation
from mammetry.trending import trend
from mammetry.trends import Limits, Observation, judge_all, make_baseline

MAS_VARIATION = 0.02
START = datetime.fromisoformat("2026-01-05")


def verdicts(
    rng: np.random.Generator, doses: Sequence[float], variation: float, *, mas: bool, baseline: int = 10
) -> list[str]:
    """The verdicts of one unit's films at these doses. With ``mas``, the header tells of the dose."""
    dose = np.array([1.0] * baseline + list(doses))
    index = 40 * np.sqrt(dose) * rng.lognormal(0, variation, dose.size)
    load = 80 * (dose if mas else 1) * rng.lognormal(0, MAS_VARIATION, dose.size)
    films = [
        (str(n), Observation(taken_at=START + timedelta(days=n), values={"quality_index": q, "mas": m}))
        for n, (q, m) in enumerate(zip(index.tolist(), load.tolist(), strict=True))
    ]
    accepted = make_baseline([film for _, film in films[:baseline]])
    return [point.judgement.verdict for point in judge_all(films[baseline:], accepted, (), Limits())]


def false_alarms(variation: float, units: int, baseline: int = 10, seed: int = 1) -> tuple[float, float]:
    """The shares of a stable unit's films that get an action and a warning, over a year of weekly films."""
    rng = np.random.default_rng(seed)
    counts: Counter[str] = Counter()
    for _ in range(units):
        counts.update(verdicts(rng, [1.0] * 52, variation, mas=True, baseline=baseline))
    return counts["action"] / counts.total(), counts["warning"] / counts.total()


def low_dose_actions(variation: float, units: int, *, mas: bool, seed: int = 2) -> float:
    """The share of units on which one film at 70% dose gets an action."""
    rng = np.random.default_rng(seed)
    return statistics.fmean(verdicts(rng, [0.7], variation, mas=mas) == ["action"] for _ in range(units))


def weeks_to_flag(variation: float, units: int, *, mas: bool, seed: int = 3) -> list[int]:
    """When each unit is first flagged, as its dose falls 2% a week with one film a week."""
    rng = np.random.default_rng(seed)
    doses = [0.98**week for week in range(1, 31)]
    runs = (verdicts(rng, doses, variation, mas=mas) for _ in range(units))
    return [next((week for week, verdict in enumerate(run, 1) if verdict != "ok"), 31) for run in runs]


def film_verdicts(kind: str, stable: int) -> list[str]:
    """A row on one phantom: its scatter, and the verdicts of stable, low-dose and blurred films."""
    layout = {
        "tormam": simulation.tormam(seed=7),
        "acr-dm": simulation.acr_dm(),
        "flat": simulation.flat_block(),
    }[kind]
    reference = simulation.expose(layout, seed=999, dose=4)
    phantom = mammetry.enrol(reference.film, reference.regions_csv()) if kind == "tormam" else kind
    rng, films = np.random.default_rng(4), []
    for n, fault in enumerate([{}] * (10 + stable) + [{"dose": 0.7}, {"blur": 0.12}]):
        angle = 0 if kind == "flat" else rng.uniform(-3, 3)
        film = simulation.expose(layout, seed=n, angle=angle, **fault).film
        films.append((str(n), mammetry.score(film, phantom), START + timedelta(days=n)))
    points = trend(films)[0].series[0].points
    faults = [
        f"{each.verdict} ({', '.join(dict.fromkeys(change.aspect for change in each.moved)) or 'none'})"
        for each in (point.judgement for point in points[-2:])
    ]
    sound = sum(point.judgement.verdict == "ok" for point in points[10:-2])
    return [kind, f"{points[0].baseline.spread.variation:.1%}", f"{sound} of {stable}", *faults]


def _one_in(share: float) -> str:
    return f"1 in {1 / share:,.0f}" if share else "none"


@click.command(help=__doc__)
@click.option("--quick", is_flag=True, help="A smoke run.")
def main(quick: bool) -> None:
    units = 20 if quick else 2000
    print(f"| Variation | Baseline films | False action | False warning |\n{'|---' * 4}|")
    for variation, baseline in ((0.006, 10), (0.015, 10), (0.03, 10), (0.05, 10), (0.015, 5), (0.015, 20)):
        action, warning = false_alarms(variation, units, baseline)
        print(f"| {variation:.1%} | {baseline} | {_one_in(action)} | {_one_in(warning)} |")
    print(
        "\n| Variation | mAs follows dose | 70% dose is an action | Drift flagged by week 8 | Median week |"
    )
    print(f"{'|---' * 5}|")
    for mas in (True, False):
        for variation in (0.006, 0.015, 0.03, 0.05):
            weeks = weeks_to_flag(variation, units // 2, mas=mas)
            print(
                f"| {variation:.1%} | {'yes' if mas else 'no'} "
                f"| {low_dose_actions(variation, units // 2, mas=mas):.1%} "
                f"| {statistics.fmean(week <= 8 for week in weeks):.1%} | {statistics.median(weeks):g} |"
            )
    print(f"\n| Phantom | Variation | Stable films ok | 70% dose | Twice the blur |\n{'|---' * 5}|")
    for kind in ("flat",) if quick else ("tormam", "acr-dm", "flat"):
        print(f"| {' | '.join(film_verdicts(kind, 1 if quick else 20))} |")


if __name__ == "__main__":
    main()
