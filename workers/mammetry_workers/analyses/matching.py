"""Searching as a job. A search of one large film is split into strips, and one of many films by film."""

import json
import math
from itertools import pairwise
from typing import Any

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.films import Film
from mammetry.matching import comparable_signatures, match, merge_parts, plan_search, run_part
from mammetry.reports.match import match_files
from mammetry.search import MatchOptions, Part, Search, SearchPlan
from mammetry_workers.analyses.work import Done, Outcome, PartDone, Split, Work
from mammetry_workers.jobs.metrics import live_workers
from mammetry_workers.jobs.queries import RESULT

_MOST_PARTS = 240
_SLOW_MEASURE = 50
"""Roughly how many times more a pixel costs by the other transport measures and solvers."""
_PART = "distances"

_decoded: dict[str, Film] = {}
"""The films of the task before, because the next is often another part of the same job."""


def search(work: Work, options: MatchOptions) -> Outcome:
    targets = work.job.others or (work.job.film,)
    match work.claim.step, len(targets):
        case "start", 1:
            return _start(work, options, targets[0])
        case "part", 1:
            target, mask = _films(work, targets[0], work.job.mask)
            plan = SearchPlan.model_validate(work.plan)
            work.save({_PART: run_part(target, plan, work.claim.part, mask=mask, progress=work.progress)})
            return PartDone()
        case "merge", 1:
            target, mask = _films(work, targets[0], work.job.mask)
            parts = (work.service.store.read(f"{folder}/{_PART}") for folder in work.part_folders())
            return _save(
                work, targets[0], merge_parts(target, SearchPlan.model_validate(work.plan), parts, mask=mask)
            )
        case "start", _:
            [film] = _films(work, work.job.film)
            # Examples that cannot be used reject the job, and not each film.
            comparable_signatures(film, options, None, options.at)
            return Split(len(targets), {})
        case "part", _:
            _search_one_of_many(work, options, targets[work.claim.part])
            return PartDone()
        case _:
            return _gather(work)


def _start(work: Work, options: MatchOptions, target_id: str) -> Outcome:
    film, target, mask = _films(work, work.job.film, target_id, work.job.mask)
    fine = plan_search(film, options, target if work.job.others else None, mask, parts=_MOST_PARTS)
    plan = _regrouped(fine, _parts_wanted(work, fine))
    if len(plan.parts) > 1:
        return Split(len(plan.parts), plan.to_dict())
    whole = run_part(target, plan, 0, mask=mask, progress=work.progress)
    return _save(work, target_id, merge_parts(target, plan, [whole], mask=mask))


def _parts_wanted(work: Work, plan: SearchPlan) -> int:
    """Enough that each takes about a second, and that every worker gets the same number."""
    options = plan.options
    quick = options.solver == "fast" and options.method in ("bpm", "euclidean")
    megapixels = plan.pixels * len(options.at) * (1 if quick else _SLOW_MEASURE) / 1e6
    parts = megapixels / work.service.settings.part_megapixels
    if parts <= 1:
        return 1
    slots = max(live_workers(work.service)["matching"], 1)
    return min(math.ceil(parts / slots) * slots, math.ceil(4 * parts))


def _regrouped(plan: SearchPlan, count: int) -> SearchPlan:
    """The plan with its strips joined into at most ``count`` parts."""
    cuts = sorted({len(plan.parts) * place // count for place in range(count + 1)})
    groups = (plan.parts[first:last] for first, last in pairwise(cuts))
    joined = (
        Part(top=each[0].top, bottom=each[-1].bottom, pixels=sum(strip.pixels for strip in each))
        for each in groups
    )
    return plan.model_copy(update={"parts": tuple(joined)})


def _search_one_of_many(work: Work, options: MatchOptions, target_id: str) -> None:
    try:
        film, target, mask = _films(work, work.job.film, target_id, work.job.mask)
        _save(work, target_id, match(film, options, target=target, mask=mask, progress=work.progress))
    except (FilmRejected, InvalidRequest) as error:
        work.save_result({"film": target_id, "status": "rejected", "error": error.to_dict()}, {})


def _gather(work: Work) -> Done:
    """Each film's files take its place in the list as a prefix: 1-overlay.png, 2-overlay.png."""
    store, results = work.service.store, []
    for number, folder in enumerate(work.part_folders(), 1):
        results.append(json.loads(store.read(f"{folder}/{RESULT}")))
        for key in store.keys(folder):
            work.save({f"{number}-{key.rpartition('/')[2]}": store.read(key)})
        work.progress(number / len(work.job.others))
    work.save_result({"status": "matched", "results": results}, {})
    return Done({"films": len(results), "rejected": sum(each["status"] == "rejected" for each in results)})


def _save(work: Work, target_id: str, found: Search) -> Done:
    work.save_result({"film": target_id, **found.to_dict()}, match_files(found))
    return Done({"matches": len(found.matches), "clusters": len(found.clusters)})


def _films(work: Work, *film_ids: str | None) -> list[Any]:
    for stale in _decoded.keys() - film_ids:
        del _decoded[stale]
    for film_id in filter(None, film_ids):
        if film_id not in _decoded:
            _decoded[film_id] = work.film(film_id)
    return [film_id and _decoded[film_id] for film_id in film_ids]
