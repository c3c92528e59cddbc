"""Searching as a job. A search of one large film is split into strips, and one of many films by film."""

import json
from typing import Any

from mammetry.matching import match, merge_parts, plan_search, run_part
from mammetry.reports.match import match_files

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.films import Film
from mammetry.search import MatchOptions, SearchPlan
from mammetry_workers.analyses.work import Done, Outcome, PartDone, Split, Work
from mammetry_workers.jobs.queries import RESULT

_MOST_PARTS = 256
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
            x, y = options.at[0]
            plan_search(film, options.model_copy(update={"region": (x, y, 1, 1), "whole_film": True}))
            return Split(len(targets), {})
        case "part", _:
            _search_one_of_many(work, options, targets[work.claim.part])
            return PartDone()
        case _:
            return _gather(work)


def _start(work: Work, options: MatchOptions, target_id: str) -> Outcome:
    film, target, mask = _films(work, work.job.film, target_id, work.job.mask)
    area = options.region[2] * options.region[3] if options.region else target.pixels.size
    wanted = round(area * len(options.at) / 1e6 / work.service.settings.part_megapixels)
    plan = plan_search(
        film,
        options,
        target=target if work.job.others else None,
        mask=mask,
        parts=min(max(wanted, 1), _MOST_PARTS),
    )
    if len(plan.parts) > 1:
        return Split(len(plan.parts), plan.to_dict())
    parts = [
        run_part(target, plan, part, mask=mask, progress=work.progress) for part in range(len(plan.parts))
    ]
    return _save(work, target_id, merge_parts(target, plan, parts, mask=mask))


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


def _save(work: Work, target_id: str, found: Any) -> Done:
    work.save_result({"film": target_id, **found.to_dict()}, match_files(found))
    return Done({"matches": len(found.matches), "clusters": len(found.clusters)})


def _films(work: Work, *film_ids: str | None) -> list[Any]:
    for stale in _decoded.keys() - film_ids:
        del _decoded[stale]
    for film_id in filter(None, film_ids):
        if film_id not in _decoded:
            _decoded[film_id] = work.film(film_id)
    return [film_id and _decoded[film_id] for film_id in film_ids]
