"""Series: where each stands, its films and charts, and its baseline and limits."""

from mammetry.records import Record
from mammetry_api.http import monitoring_params as params
from mammetry_api.http.context import caller, service
from mammetry_api.http.routing import Routes
from mammetry_workers.access import Role
from mammetry_workers.monitoring import choices, history, review, standards, standing
from mammetry_workers.monitoring.standards import ChosenBaseline, ChosenLimits

routes = Routes("series", "Each unit's tests over time, with their baselines and limits")


class SeriesList(Record):
    items: list[standing.Series]


class SeriesDetail(standing.Series):
    baselines: list[ChosenBaseline]
    limits: list[ChosenLimits]


class FilmList(Record):
    items: list[standing.Film]


class Signed(Record):
    signed: int


@routes.get("/v1/series", Role.READ, {200: SeriesList})
def listing(query: params.SeriesQuery) -> SeriesList:
    """Every series, most urgent first."""
    return SeriesList(items=standing.all_series(service(), query.unit))


@routes.get("/v1/series/<id>", Role.READ, {200: SeriesDetail})
def detail(path: params.ById) -> SeriesDetail:
    """A series, with every baseline and set of limits that it has had. The last of each is in force."""
    series, held_to = standing.one_series(service(), path.id), standards.of(service(), path.id)
    return SeriesDetail(
        **dict(series), baselines=list(held_to.baselines.values()), limits=list(held_to.limits.values())
    )


@routes.get("/v1/series/<id>/films", Role.READ, {200: FilmList})
def films(path: params.ById, query: params.FilmsQuery) -> FilmList:
    """A series' films and their verdicts, the last taken first."""
    series = standing.one_series(service(), path.id)
    return FilmList(
        items=history.films(service(), series.id, query.period, limit=query.limit, offset=query.offset)
    )


@routes.get("/v1/series/<id>/charts", Role.READ, {200: history.Charts})
def charts(path: params.ById, query: params.During) -> history.Charts:
    """The data of a series' control charts."""
    return history.series_charts(service(), standing.one_series(service(), path.id), query.period)


@routes.put("/v1/series/<id>/baseline", Role.PHYSICIST, {200: ChosenBaseline})
def set_baseline(path: params.ById, body: params.NewBaseline) -> ChosenBaseline:
    """Choose a series' baseline.

    It judges every unsigned film from its own first one on. Earlier baselines are kept.
    """
    series = standing.one_series(service(), path.id)
    points = choices.points_of_jobs(service(), body.jobs) | set(body.points)
    return choices.set_baseline(service(), series.id, points, body.reason, by=caller().name)


@routes.put("/v1/series/<id>/limits", Role.PHYSICIST, {200: ChosenLimits})
def set_limits(path: params.ById, body: params.NewLimits) -> ChosenLimits:
    """Choose the limits for films that arrive from now on. Earlier limits are kept."""
    return choices.set_limits(service(), path.id, body.limits, body.reason, by=caller().name)


@routes.post("/v1/series/<id>/sign-off", Role.PHYSICIST, {200: Signed})
def sign_off(path: params.ById, body: params.SeriesSignOff) -> Signed:
    """Sign off all of a series' films that raised no alarm."""
    return Signed(signed=review.sign_off_unflagged(service(), path.id, body.until, by=caller().name))
