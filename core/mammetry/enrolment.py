"""Enrolment: a site's own films of its own phantom become a Phantom that later films are scored against."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mammetry.errors import InvalidRequest
from mammetry.films import Film, FilmSource, read_film
from mammetry.phantoms.enrolled import numbered
from mammetry.phantoms.phantom import MAX_FILMS, Phantom, check_name, fingerprint
from mammetry.phantoms.regions import GROUPS, Click, missing_groups, read_regions, write_regions
from mammetry.phantoms.small import enrol_small
from mammetry.phantoms.tormam.enrolment import enrol_tormam
from mammetry.tables import TableSource


@dataclass(frozen=True)
class Proposal:
    """Where a phantom's groups lie on the first enrolment film."""

    kind: str
    clicks: list[Click]

    @classmethod
    def of(cls, phantom: Phantom) -> "Proposal":
        places = phantom.first_pose.to_film([(group.x, group.y) for group in phantom.groups]).tolist()
        return cls(
            phantom.kind, [Click(g.kind, g.name, *at) for g, at in zip(phantom.groups, places, strict=True)]
        )

    @property
    def missing(self) -> list[str]:
        """The groups that were too faint to place."""
        return [f"{kind} {name}" for kind, name in missing_groups(self.clicks, GROUPS[self.kind])]

    def to_csv(self) -> bytes:
        return write_regions(self.clicks, GROUPS[self.kind])


def enrol(
    films: FilmSource | Sequence[FilmSource],
    regions: TableSource | None = None,
    *,
    kind: str = "tormam",
    name: str | None = None,
    pixel_size: float | None = None,
    rules: str | os.PathLike[str] | None = None,
) -> Phantom:
    """Enrol a phantom from one film or, better, from several.

    ``regions`` is a CSV, as a path or bytes, with the columns kind, group, x and y: a rough click on each
    group in the first film. Without it, a TOR(MAM)'s groups are found and ranked by visibility.
    ``rules`` is the path of a TOML file with a site's own pass marks for an acr-small.
    """
    if kind not in GROUPS:
        raise InvalidRequest("invalid_options", f"The kinds that are enrolled are {' and '.join(GROUPS)}.")
    if rules is not None and kind == "tormam":
        raise InvalidRequest("invalid_options", "A TOR(MAM) has no pass marks, so it takes no rules.")
    name = check_name(kind if name is None else name)
    exposures = _exposures(films, pixel_size)
    clicks = None if regions is None else read_regions(regions, GROUPS[kind], exposures[0].pixels.shape)
    if kind == "tormam":
        return enrol_tormam(exposures, clicks, name)
    if clicks is None:
        raise InvalidRequest("invalid_options", "An acr-small phantom needs a CSV of clicks (--regions).")
    return enrol_small(exposures, clicks, name, None if rules is None else _text(Path(rules)))


def propose(
    films: FilmSource | Sequence[FilmSource], *, kind: str = "tormam", pixel_size: float | None = None
) -> Proposal:
    """Find the groups, for a person to check or edit before enrolling."""
    return Proposal.of(enrol(films, kind=kind, pixel_size=pixel_size))


def _text(rules: Path) -> str:
    try:
        return rules.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError):
        raise InvalidRequest("invalid_phantom", "The rules cannot be opened as UTF-8 text.") from None


def _exposures(films: FilmSource | Sequence[FilmSource], pixel_size: float | None) -> list[Film]:
    """The films, each once: the same noise twice over would pass for detail."""
    sources = list(films) if isinstance(films, Sequence) and not isinstance(films, str | bytes) else [films]
    if not 0 < len(sources) <= MAX_FILMS:
        raise InvalidRequest("invalid_options", f"Enrol from 1 to {MAX_FILMS} films, not {len(sources)}.")
    exposures: dict[str, Film] = {}
    for number, source in enumerate(sources, 1):
        with numbered(number):
            film = read_film(source, pixel_size=pixel_size)
            film.require_pixel_size()
        exposures.setdefault(fingerprint(film.pixels), film)
    return list(exposures.values())
