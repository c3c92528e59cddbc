"""What decides a job's answer besides its films and its request. It is fixed when the job is submitted."""

from dataclasses import dataclass, field

from mammetry.grading import load_calibration
from mammetry.phantoms.result import ALGORITHM_VERSION as SCORING_VERSION
from mammetry.search import ALGORITHM_VERSION as MATCHING_VERSION
from mammetry_workers import phantoms
from mammetry_workers.jobs.records import EnrolRequest, MatchRequest, Request, ScoreRequest
from mammetry_workers.service import Service


@dataclass(frozen=True)
class Versions:
    algorithm: str
    candidates: list[str] = field(default_factory=list)
    """The phantoms that the film may show: ``name@version``, or a built-in name."""
    phantom: str | None = None


def versions_for(service: Service, request: Request) -> Versions:
    if isinstance(request, MatchRequest):
        return Versions(MATCHING_VERSION)
    if isinstance(request, EnrolRequest):
        phantoms.check_name(request.name)
    if not isinstance(request, ScoreRequest):
        return Versions(SCORING_VERSION)
    algorithm = f"{SCORING_VERSION} {load_calibration().identity.id}"
    if request.phantom is None:
        return Versions(
            algorithm, [*(each.reference for each in phantoms.latest(service)), *phantoms.BUILT_IN]
        )
    if request.phantom in phantoms.BUILT_IN:
        return Versions(algorithm, [request.phantom], request.phantom)
    stored = phantoms.find(service, request.phantom)
    return Versions(algorithm, [stored.reference], stored.name)
