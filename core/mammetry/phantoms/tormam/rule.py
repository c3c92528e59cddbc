"""The scoring rule of the TOR(MAM): a grade from 0 to 3 for each filament, disk and group of particles."""

import numpy as np

from mammetry.films import Film
from mammetry.grading import Calibration, FeatureChoice
from mammetry.phantoms.phantom import Phantom, fingerprint
from mammetry.phantoms.result import DetailScore, Findings, GroupScore, Mark, Measurement
from mammetry.phantoms.tormam.design import DESIGN
from mammetry.phantoms.tormam.identity import check_identity, relative_response
from mammetry.phantoms.tormam.latecomers import latecomers
from mammetry.phantoms.tormam.likeness import detail_signatures, mean_distance, tissue_signatures
from mammetry.phantoms.tormam.measurements import physical_figures
from mammetry.phantoms.tormam.reading import GroupReading, Reading, outside_field, read
from mammetry.phantoms.tormam.textures import particle_texture
from mammetry.registration.search import Fit
from mammetry.visibility.index import Sightings, quality_index, relative_visibility

_LEAST_GROUPS = 3
_MOST_MARKS = 1000
_SURELY_ENROLLED = 5.5
"""On the enrolment films' average, a group of particles with this d' is always found."""


def measure_tormam(
    film: Film, phantom: Phantom, fit: Fit, calibration: Calibration, features: FeatureChoice
) -> Findings:
    reading = read(film.pixels, fit.sign, fit.pose, phantom.groups, phantom.landmarks)
    check_identity(reading, fit)
    share = {source.fingerprint: source.share for source in phantom.sources}.get(fingerprint(film.pixels), 0)
    ratio = relative_response(reading)
    if late := latecomers(reading, _SURELY_ENROLLED * ratio / phantom.films**0.5):
        with_late = [late.get(index, group) for index, group in enumerate(phantom.groups)]
        reading = read(film.pixels, fit.sign, reading.pose, with_late, phantom.landmarks)
    groups = [group.unflattered(1 if index in late else share) for index, group in enumerate(reading.groups)]
    ratios = {kind: relative_response(reading, kind) or ratio for kind in DESIGN}
    faults = [
        None if index in late else _fault(group, ratios[group.group.kind])
        for index, group in enumerate(groups)
    ]
    measured = [group for group, why in zip(groups, faults, strict=True) if not why]
    if sum(bool(group.shapes) for group in measured) < _LEAST_GROUPS:
        raise outside_field()

    marks = _marks(reading)
    scores = [_ungraded(reading, group, why) for group, why in zip(groups, faults, strict=True)]
    scores = [_with_texture(film, fit.sign, reading, score, scores, marks) for score in scores]
    scores = [_graded(score, calibration, features) for score in scores]

    # The figures that trends follow rest on the enrolled details alone.
    enrolled = [group for index, group in enumerate(groups) if index not in late]
    measured = [group for group in measured if group in enrolled]
    sightings = {kind: _sightings(reading, kind, enrolled, measured) for kind in DESIGN}
    quality = quality_index(sightings)
    measurements = physical_figures(film, reading, measured)
    for kind, details in sightings.items():
        if relative := relative_visibility(details):
            measurements[f"visibility_{kind}"] = Measurement(value=relative.value * np.mean(details.expected))
    tissue = tissue_signatures(film.pixels, fit.sign, reading.pose, phantom.landmarks)
    if tissue is not None and phantom.tissue_signatures:
        measurements["tissue_distance"] = Measurement(value=mean_distance(phantom.tissue_signatures, tissue))
    return Findings(
        quality_index=quality.value if quality else None,
        quality_index_uncertainty=quality.uncertainty if quality else None,
        totals={kind: _total([score for score in scores if score.kind == kind]) for kind in DESIGN},
        groups=scores,
        measurements=measurements,
        marks=marks,
        repeat_reasons=[
            f"{score.kind.capitalize()} {score.name} was not measured: {score.not_measured}."
            for score in scores
            if score.not_measured
        ],
        notes=phantom.notes + _outgrown(phantom, ratio) + _resized(film, reading),
        pose=reading.pose,
    )


def _fault(group: GroupReading, ratio: float) -> str | None:
    """Why a group cannot be measured, on a film whose groups show ``ratio`` times as plainly as enrolled."""
    hidden = np.isnan(group.visibilities)
    particles = group.group.kind == "particles"
    lost = np.count_nonzero(hidden) > (len(hidden) / 2 if particles else 0)
    if not group.on_plate and (lost or not group.shapes):
        return "it is outside the field"
    due = ratio * (group.expected + 1)  # the enrolled d' is itself uncertain
    too_plain = np.count_nonzero(group.visibilities > 1.6 * due + 5) > (len(due) / 2 if particles else 0)
    lifted = group.lift > 1.5 + 0.1 * due.max(initial=0)
    # A blob raises the plate round it about as much as it feigns particles. Real ones hardly raise it.
    feigned = (
        particles and len(due) > 0 and not lost and 1.5 < np.nanmean(group.visibilities) < 3 * group.lift
    )
    return "something covers it" if lost or too_plain or lifted or feigned else None


def _marks(reading: Reading) -> list[Mark]:
    largest = sorted(reading.defects, key=lambda defect: -defect.radius - defect.length)[:_MOST_MARKS]
    return [
        Mark(kind="line", x=at.x, y=at.y, radius=at.radius, points=list(at.ends))
        if at.length
        else Mark(kind="dust", x=at.x, y=at.y, radius=at.radius)
        for at in (defect.moved(reading.plate.left, reading.plate.top) for defect in largest)
    ]


def _outgrown(phantom: Phantom, ratio: float) -> list[str]:
    """Warns when a filament or disk that enrolment could not find might show on this film."""
    lacking = any(len(group.details) < (DESIGN[group.kind].number or 0) for group in phantom.groups)
    if not lacking or ratio < 1.3 * phantom.films**0.5:
        return []
    return [
        "This film is much better than the enrolment films. Enrol from films like it to grade every detail."
    ]


def _resized(film: Film, reading: Reading) -> list[str]:
    size = reading.pose.pixels_per_mm * film.require_pixel_size()
    if 0.87 < size < 1.15:
        return []
    return [f"The phantom is {size:.2f} times its enrolled size. Unless magnified, the pixel size is wrong."]


def _ungraded(reading: Reading, group: GroupReading, why: str | None) -> GroupScore:
    plate, enrolled = reading.plate, group.group
    reach = [np.hypot(*(group.click - end)) + shape.radius for shape in group.shapes for end in shape.ends]
    x, y = group.click + np.array([plate.left, plate.top])
    radius = max([3 / plate.pixel_size, *reach]) + 1 / plate.pixel_size
    place = {"kind": enrolled.kind, "name": enrolled.name, "x": x, "y": y, "radius": radius, "grades": None}
    if why:
        return GroupScore(**place, visibility=None, not_measured=why)
    shapes = [shape.moved(plate.left, plate.top) for shape in group.shapes]
    details = [
        DetailScore(
            x=at.x, y=at.y, radius=at.radius, ends=at.ends if at.length else None, visibility=visibility
        )
        for at, visibility in zip(shapes, group.visibilities, strict=True)
        if np.isfinite(visibility)
    ]
    features = {}
    if enrolled.signatures:
        features["bpm_distance"] = mean_distance(enrolled.signatures, detail_signatures(reading, group))
    visibility = np.mean([detail.visibility for detail in details]) if details else 0
    return GroupScore(**place, visibility=visibility, details=details, features=features)


def _with_texture(
    film: Film, sign: int, reading: Reading, score: GroupScore, scores: list[GroupScore], marks: list[Mark]
) -> GroupScore:
    if score.kind != "particles" or score.not_measured:
        return score
    if region := particle_texture(film.pixels, sign, reading.pose.pixels_per_mm, score, scores, marks):
        return score.model_copy(update={"features": region.texture.features})
    return score.model_copy(
        update={"visibility": None, "details": [], "not_measured": "it is at the film's edge"}
    )


def _graded(score: GroupScore, calibration: Calibration, features: FeatureChoice) -> GroupScore:
    if score.visibility is None:
        return score
    if (count := DESIGN[score.kind].number) is None:
        grades = calibration.grade(score.kind, [{"visibility": score.visibility, **score.features}], features)
    else:
        rows = [{"visibility": detail.visibility} for detail in score.details]
        grades = (calibration.grade(score.kind, rows, features) if rows else []) + [0] * (count - len(rows))
    return score.model_copy(update={"grades": grades})


def _sightings(
    reading: Reading, kind: str, groups: list[GroupReading], measured: list[GroupReading]
) -> Sightings:
    """A group's details share one expectation, which the enrolment films' noise then hardly touches."""
    own = [group for group in groups if group.group.kind == kind and group.shapes]
    return Sightings(
        [seen if group in measured else np.nan for group in own for seen in group.visibilities],
        [group.expected.mean() for group in own for _ in group.shapes],
        reading.observer.precision(own[0].shapes[0]) if own else 0.0,
    )


def _total(scores: list[GroupScore]) -> float | None:
    if any(score.grades is None for score in scores):
        return None
    return sum(grade for score in scores for grade in score.grades or [])
