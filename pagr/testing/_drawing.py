"""Draws any JSON object as a business document: fields as labelled rows, arrays as tables."""

import itertools
import json
import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import attrs
from fpdf import FPDF
from fpdf.fonts import CORE_FONTS_CHARWIDTHS

from pagr.testing._backend import DocumentContent
from pagr.testing._fields import TOKEN_FIELD

# Positions are in millimetres.
_LEFT, _RIGHT, _BOTTOM, _LINE_HEIGHT = 20, 190, 272, 5.5
_BLACK, _GREY, _BLUE, _LIGHT_BLUE = (30, 35, 45), (120, 125, 135), (25, 70, 130), (235, 240, 247)
# Drawing blocks the server, so it stops after a few dozen pages.
_MAX_LINES, _MAX_COLUMNS, _MAX_CHARACTERS = 2000, 6, 2000


@attrs.frozen(kw_only=True)
class _Font:
    size: int
    color: tuple[int, int, int]
    style: str = ""


@attrs.frozen(kw_only=True)
class _Column:
    left: float
    width: float
    align_right: bool = False
    color: tuple[int, int, int] = _BLACK


_WATERMARK_FONT = _Font(size=110, color=_LIGHT_BLUE, style="B")
_HEADING_FONT = _Font(size=24, color=_BLUE, style="B")
_SUBHEADING_FONT = _Font(size=10, color=_GREY)
_FOOTER_FONT = _Font(size=8, color=_GREY)
_FIELD_COLUMNS = (_Column(left=_LEFT, width=45, color=_GREY), _Column(left=67, width=123))


def draw_stub(content: DocumentContent) -> tuple[bytes, int]:
    """Return a one-page stub with only a PDF's header and trailer, for fast simulations."""
    return f"%PDF-1.4\n{content.document_name}\n%%EOF\n".encode(), 1


def draw_pdf(content: DocumentContent) -> tuple[bytes, int]:
    # A real template uses the token only in the name, so it must not change the page count.
    data = {key: value for key, value in content.data.items() if key != TOKEN_FIELD}
    pdf = _Pdf(content)
    for label, value in _flatten_fields("", data):
        if pdf.remaining_lines <= 0:
            break
        if isinstance(value, list):
            pdf.draw_table(label, value)
        else:
            pdf.draw_row([label, value], _FIELD_COLUMNS, bold=label.lower() == "total")
    if pdf.remaining_lines <= 0:
        position = (_LEFT, pdf.line_y + _LINE_HEIGHT)
        pdf.draw_text("The sandbox draws no more of this data.", position, _SUBHEADING_FONT)
    return bytes(pdf.output()), pdf.pages_count


class _Pdf(FPDF):
    def __init__(self, content: DocumentContent) -> None:
        super().__init__(format="A4")
        self.core_fonts_encoding = "cp1252"
        self.set_creation_date(content.rendered_at)
        name = content.document_name.replace(str(content.data.get(TOKEN_FIELD, "")), "")
        self._heading = _format_text(content.template_name)[:30]
        self._subheading = _format_text(name)[:45]
        self._test_mode = content.test_mode
        self._font: _Font | None = None
        self.remaining_lines = _MAX_LINES
        self._start_page()

    def draw_text(self, text: str, position: tuple[float, float], font: _Font) -> None:
        if font != self._font:
            self.set_font("helvetica", font.style, font.size)
            self.set_text_color(*font.color)
            self._font = font
        self.text(*position, text)

    def draw_row(self, values: list[Any], columns: Sequence[_Column], *, bold: bool) -> None:
        cells = [
            _wrap_text(_format_text(value), max(int(column.width / 2), 1))
            for value, column in zip(values, columns, strict=True)
        ]
        for line in itertools.zip_longest(*cells, fillvalue=""):
            if self.line_y > _BOTTOM:
                self._start_page()
            for text, column in zip(line, columns, strict=True):
                font = _Font(size=10, color=column.color, style="B" if bold else "")
                indent = column.width - self._measure_text(text, font) if column.align_right else 0
                self.draw_text(text, (column.left + indent, self.line_y), font)
            self.line_y += _LINE_HEIGHT
            self.remaining_lines -= 1

    def draw_table(self, label: str, items: list[Any]) -> None:
        rows = [item if isinstance(item, dict) else {"": item} for item in items[:_MAX_LINES]]
        keys = list(dict.fromkeys(key for row in rows for key in row))[:_MAX_COLUMNS] or [""]
        columns = _compute_columns(keys, rows)
        self.line_y += 4
        if self.line_y > _BOTTOM - 2 * _LINE_HEIGHT:
            self._start_page()
        self.set_fill_color(*_LIGHT_BLUE)
        self.rect(x=_LEFT, y=self.line_y - 4.8, w=_RIGHT - _LEFT, h=7, style="F")
        self.draw_row([key or label for key in keys], columns, bold=True)
        self.line_y += 2
        for row in rows:
            if self.remaining_lines <= 0:
                break
            self.draw_row([row.get(key) for key in keys], columns, bold=False)
        self.set_draw_color(*_LIGHT_BLUE)
        self.line(x1=_LEFT, y1=self.line_y - 2, x2=_RIGHT, y2=self.line_y - 2)
        self.line_y += 5

    def _start_page(self) -> None:
        self.add_page()
        self._font = None
        if self._test_mode:
            with self.rotation(40, 105, 160):
                self.draw_text("TEST", (55, 175), _WATERMARK_FONT)
        self.set_fill_color(*_BLUE)
        self.rect(x=0, y=0, w=210, h=6, style="F")
        self.draw_text(self._heading, (_LEFT, 28), _HEADING_FONT)
        self.draw_text(self._subheading, (_LEFT, 35), _SUBHEADING_FONT)
        footer = "Sandbox output. Not rendered by Pagr, and not a real document."
        self.draw_text(footer, (_LEFT, 287), _FOOTER_FONT)
        self.draw_text(f"Page {self.pages_count}", (_RIGHT - 10, 287), _FOOTER_FONT)
        self.line_y = 50.0

    def _measure_text(self, text: str, font: _Font) -> float:
        # `get_string_width` parses markup and bidirectional text, which is a tenth of a render.
        widths = CORE_FONTS_CHARWIDTHS[f"helvetica{font.style}"]
        thousandths = sum(widths[chr(byte)] for byte in text.encode("cp1252"))
        return thousandths * font.size / 1000 / self.k


def _compute_columns(keys: list[str], rows: list[dict[str, Any]]) -> list[_Column]:
    """Return a column for each key. The first gets the width that the others leave."""
    widths = [28 if len(keys) < 5 else 24] * (len(keys) - 1)
    widths.insert(0, _RIGHT - _LEFT - 4 - sum(widths))
    left_edges = itertools.accumulate(widths[:-1], initial=_LEFT + 2)
    return [
        _Column(
            left=left,
            width=width,
            align_right=all(isinstance(row.get(key), int | Decimal | None) for row in rows),
        )
        for key, left, width in zip(keys, left_edges, widths, strict=True)
    ]


def _flatten_fields(prefix: str, data: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flatten_fields(f"{prefix}{key} ", value)
        else:
            yield prefix + key, value


def _wrap_text(text: str, width: int) -> list[str]:
    return [text] if len(text) <= width else textwrap.wrap(text, width) or [""]


def _format_text(value: Any) -> str:
    """Return `value` as text, with escapes for what PDF's built-in Western European fonts lack."""
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, default=str, ensure_ascii=False)
    text = "" if value is None else str(value)[:_MAX_CHARACTERS]
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return text.encode("cp1252", "backslashreplace").decode("cp1252")
