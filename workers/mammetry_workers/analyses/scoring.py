"""Scoring as a job."""

from typing import Any

import sqlalchemy as sa

from mammetry.reports.score import score_files
from mammetry.scoring import score
from mammetry_workers import phantoms
from mammetry_workers.analyses.work import Done, Work
from mammetry_workers.jobs.records import Job, ScoreRequest
from mammetry_workers.monitoring import hooks


def score_film(work: Work, request: ScoreRequest) -> Done:
    stored = {
        reference: phantoms.load(work.service, reference)
        for reference in work.candidates
        if reference not in phantoms.BUILT_IN
    }
    film = work.film(work.job.film, request.pixel_size)
    named = stored.get(work.candidates[0], request.phantom) if request.phantom else None
    scored = score(
        film, named, known=list(stored.values()), pixel_size=request.pixel_size, features=request.features
    )
    found = next(
        (reference for reference, each in stored.items() if each.id == scored.phantom_id), scored.phantom
    )
    name, _, version = found.partition("@")
    scored = scored.model_copy(update={"phantom": name})  # a definition may call itself something else
    work.save_result(scored.to_dict(), score_files(film, scored))

    def judge(tx: sa.Connection, job: Job) -> dict[str, Any]:
        return {"verdict": hooks.on_scored(work.service, tx, job, scored)}

    summary = scored.model_dump(mode="json", include={"quality_index", "passed", "totals"})
    return Done(summary, name, int(version) if version else None, judge)
