"""The typesetting that every PDF shares. All text passes through here as text, never as markup."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import CondPageBreak, Flowable, Image, LongTable, Paragraph, SimpleDocTemplate, Table

from mammetry import __version__
from mammetry.reports.wording import PURPOSE, moment
from mammetry.trending import Entry

MARGIN = 18 * mm
WIDTH = A4[0] - 2 * MARGIN - 12
INK, QUIET, RULE = "#1c2630", "#56626e", "#d5dade"
VERDICT_COLOURS = {"action": "#b3261e", "repeat_exposure": "#6b3fa0", "warning": "#946200", "ok": "#1e6b45"}
_REGULAR, _BOLD = "DejaVuSans", "DejaVuSans-Bold"


@cache
def _styles() -> dict[str, ParagraphStyle]:
    """The fonts are those that matplotlib ships, found without the cost of importing it."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin  # noqa: PT018
    for font in (_REGULAR, _BOLD):
        pdfmetrics.registerFont(TTFont(font, Path(spec.origin).parent / f"mpl-data/fonts/ttf/{font}.ttf"))

    def style(font: str, size: float, colour: str = INK, **more: Any) -> ParagraphStyle:
        return ParagraphStyle(
            "", fontName=font, fontSize=size, leading=1.35 * size, textColor=HexColor(colour), **more
        )

    return {
        "title": style(_BOLD, 17, spaceAfter=2),
        "heading": style(_BOLD, 11.5, spaceBefore=14, spaceAfter=5),
        "body": style(_REGULAR, 9, spaceAfter=4),
        "quiet": style(_REGULAR, 8.5, QUIET, spaceAfter=8),
        "cell": style(_REGULAR, 8),
        "column": style(_BOLD, 7.5, QUIET),
        **{verdict: style(_BOLD, 12, colour) for verdict, colour in VERDICT_COLOURS.items()},
        "no_baseline": style(_BOLD, 12, QUIET),
    }


def text(words: str, style: str = "body") -> Paragraph:
    return Paragraph(escape(words), _styles()[style])


def section(heading: str, *body: Flowable, room_mm: float = 30) -> list[Flowable]:
    """A heading and what follows it. It starts a new page if this one has less than ``room_mm`` left."""
    return [CondPageBreak(room_mm * mm), text(heading, "heading"), *body]


def table(header: Sequence[str] | None, rows: Sequence[Sequence[str]], shares: Sequence[float]) -> Flowable:
    """``shares`` are the columns' relative widths."""
    widths = [WIDTH * share / sum(shares) for share in shares]
    _styles()
    cells: list[list[Any]] = [[text(name, "column") for name in header]] if header else []
    # Wrapping is slow, and ten years of films make many cells that need none.
    cells += [
        [
            cell
            if pdfmetrics.stringWidth(cell, _REGULAR, 8) < width - 6 and "\n" not in cell
            else text(cell, "cell")
            for cell, width in zip(row, widths, strict=True)
        ]
        for row in rows
    ]
    style: list[Any] = [
        ("FONT", (0, 0), (-1, -1), _REGULAR, 8, 10.8),
        ("TEXTCOLOR", (0, 0), (-1, -1), HexColor(INK)),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, HexColor(RULE)),
        ("LEFTPADDING", (0, 0), (-1, -1), 0),
        ("TOPPADDING", (0, 0), (-1, -1), 2),
        ("BOTTOMPADDING", (0, 0), (-1, -1), 2),
    ]
    return LongTable(cells, colWidths=widths, repeatRows=1 if header else 0, style=style, spaceAfter=6)


def log_table(entries: Sequence[Entry]) -> Flowable:
    return table(("When", "By", "Entry"), [(moment(e.at), e.by, e.text) for e in entries], (1.7, 1.4, 6.5))


def banner(verdict: str, label: str, reason: str) -> Flowable:
    style: list[Any] = [
        ("LINEBEFORE", (0, 0), (0, -1), 3, HexColor(VERDICT_COLOURS.get(verdict, QUIET))),
        ("BACKGROUND", (0, 0), (-1, -1), HexColor("#f4f6f7")),
        ("LEFTPADDING", (0, 0), (-1, -1), 10),
        ("TOPPADDING", (0, 0), (0, 0), 8),
        ("BOTTOMPADDING", (0, -1), (0, -1), 8),
    ]
    return Table([[text(label, verdict)], [text(reason)]], colWidths=[WIDTH], style=style, spaceAfter=6)


def picture(image: bytes, height_mm: float) -> Flowable:
    return Image(io.BytesIO(image), WIDTH, height_mm * mm, kind="proportional")


def document(title: str, story: list[Flowable]) -> bytes:
    footer = f"{PURPOSE} Version {__version__}, printed {moment(datetime.now(UTC))}."

    def decorate(canvas: Canvas, _: object) -> None:
        canvas.setFont(_REGULAR, 6.5)
        canvas.setFillColor(HexColor(QUIET))
        canvas.drawString(MARGIN + 6, 11 * mm, footer)
        canvas.drawRightString(MARGIN + 6 + WIDTH, 11 * mm, f"Page {canvas.getPageNumber()}")
        if canvas.getPageNumber() > 1:
            canvas.drawString(MARGIN + 6, A4[1] - 12 * mm, title[:120])

    output = io.BytesIO()
    margins: dict[str, Any] = dict.fromkeys(
        ("leftMargin", "rightMargin", "topMargin", "bottomMargin"), MARGIN
    )
    pages = SimpleDocTemplate(
        output, pagesize=A4, title=title, author="Mammetry", initialFontName=_REGULAR, **margins
    )
    pages.build(story, onFirstPage=decorate, onLaterPages=decorate)
    return output.getvalue()
