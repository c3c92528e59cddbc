"""Search by example: find the structures of a film that are like some chosen pixels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mammetry.cores import usable_cores
from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.films import Film, FilmSource, read_film
from mammetry.search.area import choose_area, nothing_to_search, searched_pixels
from mammetry.search.examples import compare
from mammetry.search.findings import findings
from mammetry.search.options import MatchOptions
from mammetry.search.plan import SearchPlan, pack, rows_of, split, unpack
from mammetry.search.resampling import Grid
from mammetry.search.results import Search
from mammetry.search.tiles import measure
from mammetry.search.watch import Cancelled, Progress, Watch
from mammetry.sieve import BANDS, sized_film
from mammetry.transport.matcher import check_size

Points = Iterable[tuple[int, int]] | tuple[int, int] | NDArray[np.integer[Any]]


def match(
    film: FilmSource,
    at: Points | MatchOptions,
    *,
    target: FilmSource | None = None,
    mask: FilmSource | None = None,
    progress: Progress | None = None,
    cancelled: Cancelled | None = None,
    **options: Any,
) -> Search:
    """Measure every pixel of the breast against the example pixels ``at``, each (x, y), using every core.

    The examples are in ``film``, which is also the film searched unless there is a ``target``. A ``mask``
    marks the pixels to search in place of the breast. ``options`` are the fields of MatchOptions.

    ``progress(fraction)`` and ``cancelled()`` are called often, on this thread. If the second returns true,
    SearchCancelled is raised. Raises FilmRejected or InvalidRequest, with the cause, for bad input.
    """
    chosen = MatchOptions.parse({**(dict(at) if isinstance(at, MatchOptions) else {"at": at}), **options})
    film, target = _read(film, target, chosen)
    plan = _plan(film, target, chosen, mask, parts=1)
    answer = run_part(target, plan, 0, mask=mask, progress=progress, cancelled=cancelled)
    return merge_parts(target, plan, [answer], mask=mask)


def plan_search(
    film: FilmSource,
    options: MatchOptions,
    target: FilmSource | None = None,
    mask: FilmSource | None = None,
    parts: int = 1,
) -> SearchPlan:
    """Check a search and cut it into up to ``parts`` parts. Run and merged, they give what match does."""
    return _plan(*_read(film, target, options), options, mask, parts)


def run_part(
    target: FilmSource,
    plan: SearchPlan,
    index: int,
    mask: FilmSource | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: Cancelled | None = None,
) -> bytes:
    """The answer to one part of a plan. ``target`` is the film that is searched."""
    target, part = read_film(target, pixel_size=plan.pixel_size), plan.parts[index]
    grid = Grid.of(target, plan.comparison.pixel_size)
    wanted = rows_of(part, grid.on_cells(searched_pixels(target, plan.area, plan.options, mask)))
    watch = Watch(part.pixels, progress, cancelled)
    return pack(measure(target, plan, wanted, part.top, threads or usable_cores(), watch), wanted)


def merge_parts(
    target: FilmSource, plan: SearchPlan, answers: Iterable[bytes], mask: FilmSource | None = None
) -> Search:
    """Join the parts' answers, in the plan's order, and rank what they found."""
    target = read_film(target, pixel_size=plan.pixel_size)
    grid = Grid.of(target, plan.comparison.pixel_size)
    wanted = searched_pixels(target, plan.area, plan.options, mask)
    return findings(target, plan, grid, unpack(plan, answers, grid.on_cells(wanted)), wanted)


def comparable_signatures(
    film: FilmSource, options: MatchOptions, target: FilmSource | None, points: Iterable[tuple[int, int]]
) -> tuple[NDArray[np.float64], NDArray[np.float64], tuple[float, ...]]:
    """The examples' signatures and those of some ``points`` of the searched film, as a search compares them.

    Also returns the greatest length in each of their bands, in mm.
    """
    film, target = _read(film, target, options)
    comparison = compare(film, target, options)
    bands = BANDS[comparison.first_band : comparison.last_band + 1]
    return np.array(comparison.signatures), comparison.signatures_at(target, points, options), bands


def _read(film: FilmSource, target: FilmSource | None, options: MatchOptions) -> tuple[Film, Film]:
    film = sized_film(film, options.pixel_size)
    if target is None:
        return film, film
    return film, sized_film(target, options.in_pixel_size or options.pixel_size)


def _plan(film: Film, target: Film, options: MatchOptions, mask: FilmSource | None, parts: int) -> SearchPlan:
    comparison = compare(film, target, options)
    area = choose_area(target, options, mask, holds_examples=target is film)
    try:
        wanted = Grid.of(target, comparison.pixel_size).on_cells(searched_pixels(target, area, options, mask))
        if not wanted.any():
            raise nothing_to_search(area)
    except InvalidRequest as error:
        if target is film:
            raise
        raise FilmRejected(error.code, error.message) from None  # the same options may suit another film
    plan = SearchPlan(
        options=options,
        comparison=comparison,
        area=area,
        pixel_size=target.require_pixel_size(),
        parts=split(wanted, options, parts),
    )
    if options.method != "euclidean":
        check_size(options.solver, plan.pixels * len(options.at))
    return plan
