"""The analysis options as query parameters. They are the library's own, so a new one appears here unasked."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, ValidationError, create_model

from mammetry.errors import InvalidRequest
from mammetry.search import MatchOptions
from mammetry_api.http.problems import refuse_parameters
from mammetry_api.http.routing import Params
from mammetry_workers import jobs

_MODELS: dict[str, type[BaseModel]] = {
    "match": MatchOptions,
    "score": jobs.ScoreRequest,
    "propose": jobs.ProposeRequest,
}
_WRITTEN_AS_TEXT = {"at": list[str], "region": str, "scales": str}

# Each is optional, so that only those given are passed on.
_PARAMETERS: dict[str, Any] = {
    name: (
        _WRITTEN_AS_TEXT.get(name) or field.rebuild_annotation(),
        Field(default_factory=lambda: None, description=field.description),
    )
    for model in reversed(_MODELS.values())
    for name, field in model.model_fields.items()
    if name != "analysis"
}


class _Options(Params):
    analysis: Literal["score", "match", "propose"] | None = None
    """By default, match if `at` is given, and otherwise score. Propose finds the groups to enrol."""

    def request(self) -> jobs.Request:
        given = {name: getattr(self, name) for name in self.model_fields_set & _PARAMETERS.keys()}
        analysis = self.analysis or ("match" if "at" in given else "score")
        if foreign := given.keys() - _MODELS[analysis].model_fields.keys():
            raise InvalidRequest("invalid_option", f"analysis={analysis} has no option {min(foreign)}.")
        if analysis == "match":
            return jobs.MatchRequest(options=MatchOptions.parse(given))
        try:
            return jobs.ScoreRequest(**given) if analysis == "score" else jobs.ProposeRequest(**given)
        except ValidationError as error:
            refuse_parameters(error)


if TYPE_CHECKING:
    AnalysisOptions = _Options
else:
    AnalysisOptions = create_model("AnalysisOptions", __base__=_Options, **_PARAMETERS)
