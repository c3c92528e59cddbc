"""Phantom scoring: read the film, find the phantom, and apply the rule for its kind."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from mammetry.errors import FilmRejected, InvalidRequest
from mammetry.films import Film, FilmSource, read_film
from mammetry.grading import CalibrationSource, FeatureChoice, load_calibration
from mammetry.phantoms.enrolled import Enrolled
from mammetry.phantoms.phantom import Phantom
from mammetry.phantoms.result import Score, ScoreOptions
from mammetry.phantoms.scorer import Scorer
from mammetry.registration.search import RARE_SCALES, USUAL_SCALES

BUILT_IN = ("acr-dm", "flat")

PhantomSource = Phantom | Scorer | str | os.PathLike[str]


def score(
    film: FilmSource,
    phantom: PhantomSource | None = None,
    *,
    known: Iterable[PhantomSource] = (),
    pixel_size: float | None = None,
    calibration: CalibrationSource = None,
    features: FeatureChoice = "best",
) -> Score:
    """Score one film.

    ``phantom`` is an enrolled Phantom or its folder, "acr-dm", "flat", or a definition's TOML file. Without
    it, the film is recognised among ``known`` and the built-in phantoms. ``calibration`` overrides the
    phantom's own, which overrides the shipped one.

    Raises FilmRejected if the film cannot be read or does not show the phantom.
    """
    try:
        options = ScoreOptions(pixel_size=pixel_size, features=features)
    except ValidationError:
        raise InvalidRequest(
            "invalid_options", "features is best or paper, and pixel_size a number."
        ) from None
    sources = [*known, *BUILT_IN] if phantom is None else [phantom]
    scorers = [_scorer(load_phantom(source), calibration, features) for source in sources]
    image = read_film(film, pixel_size=pixel_size)
    return _apply(scorers[0], image, options) if phantom is not None else _recognise(scorers, image, options)


def load_phantom(source: PhantomSource) -> Phantom | Scorer:
    """Load a phantom once, to score many films with it."""
    if not isinstance(source, str | os.PathLike):
        return source
    path = Path(source)
    if source in BUILT_IN or path.suffix.lower() == ".toml" or (path / "definition.toml").is_file():
        from mammetry.phantoms.drawn import load_drawn

        return load_drawn(str(source) if source in BUILT_IN else path)
    return Phantom.load(path)


def _scorer(phantom: Phantom | Scorer, calibration: CalibrationSource, features: FeatureChoice) -> Scorer:
    if not isinstance(phantom, Phantom):
        return phantom
    return Enrolled(
        phantom, load_calibration(phantom.calibration if calibration is None else calibration), features
    )


def _apply(scorer: Scorer, film: Film, options: ScoreOptions) -> Score:
    findings = scorer.measure(film, scorer.locate(film))
    calibration = scorer.calibration if isinstance(scorer, Enrolled) and scorer.kind == "tormam" else None
    return Score(
        **findings.model_dump(),
        phantom=scorer.name,
        phantom_kind=scorer.kind,
        phantom_id=scorer.id,
        calibration=calibration.identity if calibration else None,
        width=film.pixels.shape[1],
        height=film.pixels.shape[0],
        pixel_size=film.pixel_size,
        acquisition=film.acquisition,
        parameters=options,
    )


def _recognise(scorers: list[Scorer], film: Film, options: ScoreOptions) -> Score:
    film.require_pixel_size()
    causes = []
    for scorer in _likeliest_first(scorers):
        try:
            return _apply(scorer, film, options)
        except FilmRejected as error:
            causes.append(error)
    # Any other code means that a phantom was there, but that this film of it will not do.
    for cause in causes:
        if cause.code != "phantom_not_found":
            raise cause
    enrolled = sum(isinstance(scorer, Enrolled) for scorer in scorers)
    raise FilmRejected(
        "phantom_not_found",
        f"The film shows none of the phantoms that are known ({enrolled} enrolled, {', '.join(BUILT_IN)}). "
        "Enrol its phantom, or name one to be told why it does not match.",
    )


def _likeliest_first(scorers: list[Scorer]) -> Iterator[Scorer]:
    """A phantom is seldom much magnified, so that longer search waits until the rest have failed."""
    for scorer in scorers:
        yield replace(scorer, scales=USUAL_SCALES) if isinstance(scorer, Enrolled) else scorer
    for scorer in scorers:
        if isinstance(scorer, Enrolled):
            yield replace(scorer, scales=RARE_SCALES)
