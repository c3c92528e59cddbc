"""Each analysis as a job: fetch the films, call the function that a library user calls, save the files."""

from mammetry_workers.analyses.work import Outcome, Work
from mammetry_workers.jobs.records import EnrolRequest, MatchRequest, ProposeRequest, ScoreRequest


def analyse(work: Work) -> Outcome:
    """A process imports only the analyses of its own queue."""
    match request := work.job.request:
        case ScoreRequest():
            from mammetry_workers.analyses.scoring import score_film

            return score_film(work, request)
        case MatchRequest():
            from mammetry_workers.analyses.matching import search

            return search(work, request.options)
        case EnrolRequest():
            from mammetry_workers.analyses.enrolment import enrol_phantom

            return enrol_phantom(work, request)
        case ProposeRequest():
            from mammetry_workers.analyses.enrolment import propose_clicks

            return propose_clicks(work, request)
