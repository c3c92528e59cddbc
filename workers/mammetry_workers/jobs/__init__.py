"""Jobs: submitting, following and removing them. docs/reliability.md describes the protocol."""

from mammetry_workers.jobs.films import open_film, stage_film
from mammetry_workers.jobs.lifecycle import set_verdict
from mammetry_workers.jobs.metrics import Statistics, live_workers, statistics
from mammetry_workers.jobs.queries import get, open_file, page, result, wait
from mammetry_workers.jobs.records import (
    QUEUES,
    Analysis,
    EnrolRequest,
    Job,
    JobFilter,
    MatchRequest,
    Page,
    ProposeRequest,
    Request,
    ScoreRequest,
    State,
    Submission,
)
from mammetry_workers.jobs.removal import cancel, delete, purge
from mammetry_workers.jobs.submission import reanalyse, retry, submit
from mammetry_workers.jobs.uploads import Upload

__all__ = [
    "QUEUES",
    "Analysis",
    "EnrolRequest",
    "Job",
    "JobFilter",
    "MatchRequest",
    "Page",
    "ProposeRequest",
    "Request",
    "ScoreRequest",
    "State",
    "Statistics",
    "Submission",
    "Upload",
    "cancel",
    "delete",
    "get",
    "live_workers",
    "open_file",
    "open_film",
    "page",
    "purge",
    "reanalyse",
    "result",
    "retry",
    "set_verdict",
    "stage_film",
    "statistics",
    "submit",
    "wait",
]
