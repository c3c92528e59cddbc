"""The report on one film."""

import io

from PIL import Image
from reportlab.platypus import Flowable

from mammetry.phantoms.result import Score
from mammetry.reports import paper, wording
from mammetry.reports.review import FilmReview
from mammetry.reports.wording import change, figure, moment
from mammetry.trending import identify, measured_values
from mammetry.trends import measure

_PICTURE_PIXELS = 1400


def film_pdf(score: Score, *, overlay: bytes | None = None, review: FilmReview | None = None) -> bytes:
    """``overlay`` is the score's picture. ``review`` adds the verdict, the baseline, sign-off and notes."""
    unit = (review and review.unit) or identify(score).name or "Unknown unit"
    taken_at = review.observation.taken_at if review else score.acquisition.acquired_at
    test = review.setup.title if review else score.phantom
    when = f"taken {moment(taken_at)}" if taken_at else "time unknown"
    story: list[Flowable] = [paper.text(unit, "title"), paper.text(f"Phantom test: {test}, {when}", "quiet")]
    story += _outcome(score, review)
    story += paper.section("Measurements", _measurements(score, review))
    if score.groups:
        story += paper.section("Grades", _grades(score))
    if review and review.log:
        story += paper.section("Notes and overrides", paper.log_table(review.log))
    if overlay:
        story += paper.section("Film", paper.picture(_jpeg(overlay), 135), room_mm=150)
    rows = [*wording.other_measurements(score), *wording.provenance(score)]
    story += paper.section("Details and provenance", paper.table(None, rows, (1, 3)))
    return paper.document(f"{unit}: {test}, {when}", story)


def _outcome(score: Score, review: FilmReview | None) -> list[Flowable]:
    remarks: list[Flowable] = [paper.text(note) for note in score.notes]
    if review is None:
        verdict = {None: "no_baseline", True: "ok", False: "action"}[score.passed]
        reason = " ".join([*score.failures, *score.repeat_reasons, "It was not compared with a baseline."])
        return [paper.banner(verdict, wording.pass_mark(score.passed), reason), *remarks]
    judgement = review.judgement
    signed = f"Signed off by {review.signed_by}, {moment(review.signed_at)}."
    facts = [
        signed if review.signed_by else "Not signed off.",
        "The film meets its phantom's pass marks." if score.passed else "",
        review.baseline.summary if review.baseline else "",
    ]
    return [
        paper.banner(judgement.verdict, judgement.label, judgement.reason),
        paper.text(" ".join(facts)),
        *remarks,
    ]


def _measurements(score: Score, review: FilmReview | None) -> Flowable:
    spreads = review.baseline.measures if review and review.baseline else {}
    rows = []
    for name, value in measured_values(score).items():
        uncertainty = score.quality_index_uncertainty if name == "quality_index" else None
        rows.append(
            (
                measure(name).heading,
                figure(value) + (f" \N{PLUS-MINUS SIGN} {uncertainty:.2g}" if uncertainty else ""),
                figure(spreads[name].centre if name in spreads else None),
                change(review.percent(name) if review else None),
            )
        )
    return paper.table(("Measure", "This film", "Baseline", "Change"), rows, (2, 1, 1, 1))


def _grades(score: Score) -> Flowable:
    """One line for each kind of detail, and a column for each group."""
    names = list(dict.fromkeys(group.name for group in score.groups))
    cells = {(group.kind, group.name): wording.grades(group) for group in score.groups}
    rows = [
        (
            wording.plural(kind),
            *(cells.get((kind, name), "") for name in names),
            figure(score.totals.get(kind)),
        )
        for kind in dict.fromkeys(group.kind for group in score.groups)
    ]
    return paper.table(("Group", *names, "Total"), rows, (1.3, *[1] * len(names), 0.7))


def _jpeg(png: bytes) -> bytes:
    """Noise does not compress without loss, and the picture is only an illustration."""
    with Image.open(io.BytesIO(png)) as image:
        image.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
        output = io.BytesIO()
        image.convert("RGB").save(output, "JPEG", quality=88, subsampling=0)
    return output.getvalue()
