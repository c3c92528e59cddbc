"""Turning a finished distance map into a result, in the searched film's own pixels."""

import math

import numpy as np

from mammetry.films import Film
from mammetry.search.area import Mask
from mammetry.search.clusters import find_clusters
from mammetry.search.plan import SearchPlan
from mammetry.search.ranking import Distances, best_places
from mammetry.search.resampling import Grid
from mammetry.search.results import Cluster, Match, MatchResult, Search

_LEAST_SEPARATION = 1.0


def findings(target: Film, plan: SearchPlan, grid: Grid, distances: Distances, wanted: Mask) -> Search:
    """``distances`` is on the grid's cells, and ``wanted`` on the film's pixels."""
    comparison = plan.comparison
    result = MatchResult(
        matches=_matches(plan, grid, distances),
        clusters=_clusters(plan, grid, distances),
        width=wanted.shape[1],
        height=wanted.shape[0],
        pixel_size=plan.pixel_size,
        area=plan.area,
        searched_pixels=int(np.count_nonzero(wanted)),
        scales=comparison.scales,
        example_size=comparison.size,
        compared_pixel_size=grid.pixel_size,
        gain=comparison.gain,
        parameters=plan.options,
    )
    if grid.coarser:
        distances = grid.on_film(distances)
        distances[~wanted] = np.nan
    return Search(result, distances, target)


def _matches(plan: SearchPlan, grid: Grid, distances: Distances) -> tuple[Match, ...]:
    separation = plan.options.separation
    if separation is None:
        separation = max(_LEAST_SEPARATION, plan.comparison.size / 2)
    matches = []
    for column, row in best_places(distances, plan.options.top, separation / grid.pixel_size - 1e-9):
        x, y = grid.pixel_at(column, row)
        # The shortest decimal that reads back as the map's float32.
        matches.append(Match(x=x, y=y, distance=float(str(distances[row, column]))))
    return tuple(matches)


def _clusters(plan: SearchPlan, grid: Grid, distances: Distances) -> tuple[Cluster, ...]:
    clusters = []
    for found in find_clusters(distances, grid.pixel_size, plan.comparison.size):
        x, y = grid.pixel_at(found.x, found.y)
        radius = math.ceil(found.radius * grid.pixel_size / plan.pixel_size)
        clusters.append(Cluster(x=x, y=y, radius=radius, score=round(found.score, 3), matches=found.spots))
    return tuple(clusters)
