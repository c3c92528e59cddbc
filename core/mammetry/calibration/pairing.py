"""Finding the measurements of the detail that each reading grades."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from mammetry.errors import InvalidRequest
from mammetry.grading import Features, Reading
from mammetry.grading.calibration import PAPER
from mammetry.grading.readings import folded
from mammetry.grading.training import Example
from mammetry.phantoms.result import ALGORITHM_VERSION, GroupScore, Score
from mammetry.tables import Row


def pair(
    readings: Iterable[Reading], results: Mapping[str, Score | Mapping[str, Any]]
) -> tuple[dict[str, list[Example]], list[str]]:
    """The examples of each kind, and a note on each reason for which grades were left out."""
    names = FilmNames(results)
    by_detail = defaultdict(list)
    for reading in readings:
        by_detail[names.find(reading), reading.kind, reading.group, reading.detail].append(reading)
    scores = {film: _score(results[film]) for film in {key[0] for key in by_detail}}

    examples, skipped = defaultdict(list), Counter[str]()
    for (film, kind, _, _), graded in sorted(by_detail.items()):
        if (score := scores[film]) is None:
            skipped["their film was rejected"] += len(graded)
        elif (features := _features(_group(score, graded[0]), graded[0])) is None:
            skipped["their detail was outside the field, or too faint to enrol"] += len(graded)
        else:
            examples[kind].append(Example(film, features, tuple(graded)))
    return dict(examples), [f"{count} grade(s) were left out: {why}." for why, count in skipped.items()]


class FilmNames:
    """People name a film with or without its folder and extension, and in either case."""

    def __init__(self, films: Iterable[str]) -> None:
        self.exact = {film: [film] for film in films}
        self.endings = defaultdict(list)
        for film in self.exact:
            parts = self._plain(film).split("/")
            for start in range(len(parts)):
                self.endings["/".join(parts[start:])].append(film)

    def find(self, reading: Reading) -> str:
        plain = self._plain(reading.film)
        bare = plain.rpartition("/")[2]
        # A folder in the CSV may be one that the films were not given with, but never another film's.
        loose = [film for film in self.endings.get(bare, []) if f"/{plain}".endswith(f"/{self._plain(film)}")]
        films = self.exact.get(reading.film) or self.endings.get(plain) or loose
        if len(films) == 1:
            return films[0]
        raise _error(
            reading,
            "several films have that name. Add its folder or extension."
            if films
            else "its film is not among those given. Give that film too, or correct its name.",
        )

    @staticmethod
    def _plain(name: str) -> str:
        return re.sub(r"\.(dcm|dicom|ima|tiff?|png|pgm)$", "", folded(name).replace("\\", "/"))


def _score(result: Score | Mapping[str, Any]) -> Score | None:
    if not isinstance(result, Score):
        if result.get("status") == "rejected":
            return None
        try:
            result = Score.model_validate({key: result[key] for key in Score.model_fields if key in result})
        except ValidationError:
            raise InvalidRequest("invalid_result", "One of the results is not a phantom's score.") from None
    if result.algorithm_version != ALGORITHM_VERSION:
        raise InvalidRequest(
            "invalid_result",
            "One of the results comes from another version of the algorithm. Score it again.",
        )
    return result


def _group(score: Score, reading: Reading) -> GroupScore:
    try:
        return score.group(reading.kind, reading.group)
    except KeyError:
        raise _error(
            reading,
            f"its film, of a {score.phantom_kind} phantom, has no {reading.kind} group {reading.group[:20]}.",
        ) from None


def _features(group: GroupScore, reading: Reading) -> Features | None:
    if group.grades is None or group.visibility is None:
        return None
    if reading.detail > len(group.grades):
        raise _error(
            reading, f"{group.kind} {group.name} takes {len(group.grades)} grade(s), not {reading.detail}."
        )
    if group.kind == "particles":
        return (
            {"visibility": group.visibility, **group.features}
            if set(PAPER) <= group.features.keys()
            else None
        )
    if reading.detail > len(group.details):
        return None
    return {"visibility": group.details[reading.detail - 1].visibility}


def _error(reading: Reading, message: str) -> InvalidRequest:
    return Row(reading.line, {}).error(message)
