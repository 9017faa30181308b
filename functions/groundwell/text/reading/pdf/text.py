"""A PDF page's text as rows of spans, in the order that it was drawn.

Asking PDFium for the place of every character is slow. That is done only for a row that needs it:
one with a wide gap, a raised mark, a line through it, or right-to-left letters.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from ctypes import c_double
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from statistics import median_high

import pypdfium2 as pdfium
from pypdfium2 import raw

from groundwell.text.labels import one_line
from groundwell.text.reading.pdf.geometry import Box, Row, Span, View
from groundwell.text.reading.pdf.rules import Rule, Rules
from groundwell.text.reading.runs import TICKED, join_runs, styled

# PDFium puts U+FFFE in place of a hyphen at a line's end, and joins the two lines.
_LINE = re.compile(r"[^\s\ufffe][^\r\n\ufffe]*\ufffe?")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd-\uffff]")
_LIGATURE = re.compile("[\ufb00-\ufb06\ufb50-\ufdff\ufe70-\ufefc]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAM_ALEF = re.compile("ل[اأإآ]")
_RAISED_NUMERATOR = re.compile(r"\^(?=\d+⁄)")
# Wingdings' ticks, which have no meaning of their own in Unicode.
_TICKS = str.maketrans("\uf0fc\uf0fd\uf0fe", f"✓{TICKED}{TICKED}")
# As shares of the font size.
_WORD_GAP = 0.15
_WIDE_GAP = 0.9


@dataclass(slots=True)
class _Line:
    """One of PDFium's lines, which may be only a part of a row."""

    start: int
    end: int
    left: float
    baseline: float
    size: float
    is_upright: bool


@dataclass(slots=True)
class _Glyph:
    text: str
    index: int
    left: float
    right: float
    baseline: float
    follows_space: bool


class PageText:
    def __init__(self, text: pdfium.PdfTextPage, view: View, rules: Rules) -> None:
        """Spans end at the vertical `rules`, and horizontal ones can strike them out."""
        self._handle, self._view, self._rules = text.raw, view, rules
        self._content: str = text.get_text_range(errors="replace")
        self._numbers = c_double(), c_double(), c_double(), c_double()
        self._matrix = raw.FS_MATRIX()
        self._indexes: range | list[int] = range(len(self._content))
        if len(self._content) != text.count_chars():
            offsets = accumulate((1 + (c > "\uffff") for c in self._content[:-1]), initial=0)
            self._indexes = [
                max(raw.FPDFText_GetCharIndexFromTextIndex(self._handle, offset), 0)
                for offset in offsets
            ]

    def rows(self) -> Iterator[Row]:
        # A font with no map to Unicode yields noise, which is no better than a scan.
        if 2 * len(_UNMAPPED.findall(self._content)) > len("".join(self._content.split())):
            return
        for lines in self._lines_by_row():
            whole = self._whole_span(lines[0]) if len(lines) == 1 else None
            size = max(line.size for line in lines)
            rows: Iterable[Iterable[Span]]
            rows = [[whole]] if whole else map(self._spans, _by_baseline(self._glyphs(lines), size))
            yield from filter(None, ([span for span in row if span.text] for row in rows))

    def _lines_by_row(self) -> Iterator[list[_Line]]:
        row: list[_Line] = []
        for found in _LINE.finditer(self._content):
            index = self._indexes[found.start()]
            size = self._size(index)
            is_upright = self._view.is_rightwards(self._matrix.a, self._matrix.b)
            line = _Line(*found.span(), *self._origin(index), size, is_upright)
            if row and not _share_a_row(max(row, key=lambda other: other.size), line):
                yield row
                row = []
            row.append(line)
        if row:
            yield row

    def _whole_span(self, line: _Line) -> Span | None:
        """The line as one span, or None if its characters need a closer look."""
        text = self._content[line.start : line.end]
        first, last = self._indexes[line.start], self._indexes[line.end - 1]
        count = raw.FPDFText_CountRects(self._handle, first, last - first + 1)
        boxes = [self._rectangle(index) for index in range(count)]
        right = boxes[-1].right if boxes else line.left
        span = Span(text, line.left, right, line.baseline, line.size)
        if line.is_upright and (
            _is_uneven(boxes, line.size)
            or RIGHT_TO_LEFT.search(text)
            or self._cuts(span)
            or self._strikes(span)
        ):
            return None
        span.text = _cleaned(text[:-1] + self._character(line.end - 1))
        return span

    def _glyphs(self, lines: list[_Line]) -> Iterator[_Glyph]:
        box, right = raw.FS_RECTF(), math.inf
        for line in lines:
            follows_space = line.left - right > _WORD_GAP * line.size
            follows_space |= self._content[line.start - 1 : line.start] == " "
            for offset in range(line.start, line.end):
                text, index = self._character(offset), self._indexes[offset]
                if text.isspace():
                    follows_space = True
                    continue
                raw.FPDFText_GetLooseCharBox(self._handle, index, box)
                left, _, right, _ = self._view.box(box.left, box.top, box.right, box.bottom)
                yield _Glyph(text, index, left, right, self._origin(index)[1], follows_space)
                follows_space = False

    def _spans(self, glyphs: list[_Glyph]) -> Iterator[Span]:
        row = self._span_around(glyphs)
        cuts, strikes = self._cuts(row), self._strikes(row)
        if any(RIGHT_TO_LEFT.match(glyph.text) for glyph in glyphs):
            glyphs = _in_reading_order(glyphs, row.size)
        for group in _split(glyphs, cuts, row.size):
            span = self._span_around(group)
            text = join_runs(self._runs(group, span, strikes))
            span.text = _cleaned(_RAISED_NUMERATOR.sub(" ", text))
            yield span

    def _span_around(self, glyphs: list[_Glyph]) -> Span:
        baseline = median_high(glyph.baseline for glyph in glyphs)
        size = self._size(next(glyph.index for glyph in glyphs if glyph.baseline == baseline))
        left, right = min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs)
        return Span("", left, right, baseline, size)

    def _runs(self, glyphs: list[_Glyph], span: Span, strikes: list[Rule]) -> Iterator[str]:
        was_struck = False
        for glyph in glyphs:
            middle = (glyph.left + glyph.right) / 2
            struck = any(rule.start < middle < rule.end for rule in strikes)
            is_high = span.baseline - glyph.baseline > 0.2 * span.size
            if glyph.follows_space:
                yield styled(" ", struck=struck and was_struck)
            raised = is_high and self._size(glyph.index) < 0.9 * span.size
            yield styled(glyph.text, raised=raised, struck=struck)
            was_struck = struck

    def _cuts(self, span: Span) -> list[float]:
        return [
            rule.position
            for rule in self._rules.vertical
            if span.left < rule.position < span.right and rule.covers(span.baseline - span.size / 3)
        ]

    def _strikes(self, span: Span) -> list[Rule]:
        """A line that runs on past the words belongs to a chart or a table."""
        return [
            rule
            for rule in self._rules.horizontal
            if 0.15 * span.size < span.baseline - rule.position < 0.5 * span.size
            and span.left - span.size / 2 < rule.start
            and rule.end < span.right + span.size / 2
        ]

    def _character(self, offset: int) -> str:
        if (character := self._content[offset]) != "\ufffe":
            return character
        return "-" if raw.FPDFText_IsHyphen(self._handle, self._indexes[offset]) == 1 else " "

    def _origin(self, index: int) -> tuple[float, float]:
        x, y, _, _ = self._numbers
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        return self._view.point(x.value, y.value)

    def _rectangle(self, index: int) -> Box:
        left, top, right, bottom = self._numbers
        raw.FPDFText_GetRect(self._handle, index, left, top, right, bottom)
        return self._view.box(left.value, top.value, right.value, bottom.value)

    def _size(self, index: int) -> float:
        """Many programs set every font at size 1 and scale it."""
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        scale = math.hypot(self._matrix.c, self._matrix.d)
        return round(float(raw.FPDFText_GetFontSize(self._handle, index) * scale), 1)


def _share_a_row(line: _Line, other: _Line) -> bool:
    small, large = sorted((line.size, other.size))
    is_level = abs(line.baseline - other.baseline) <= 0.6 * large
    return is_level and line.is_upright and other.is_upright and large <= 2.2 * small


def _is_uneven(boxes: list[Box], size: float) -> bool:
    """Whether there is a wide gap, or a step that is higher than a descender is deep."""
    return any(
        abs(following.left - box.right) > _WIDE_GAP * size
        or abs(following.bottom - box.bottom) > 0.28 * size
        for box, following in pairwise(boxes)
    )


def _by_baseline(glyphs: Iterator[_Glyph], size: float) -> Iterator[list[_Glyph]]:
    """PDFium sometimes misses a line's end."""
    row: list[_Glyph] = []
    for glyph in glyphs:
        if row and abs(glyph.baseline - row[-1].baseline) > size:
            yield row
            row = []
        row.append(glyph)
    if row:
        yield row


def _split(glyphs: list[_Glyph], cuts: list[float], size: float) -> Iterator[list[_Glyph]]:
    start = 0
    for index, (glyph, following) in enumerate(pairwise(glyphs), 1):
        first, second = (glyph, following) if glyph.left < following.left else (following, glyph)
        is_apart = second.left - first.right > _WIDE_GAP * size
        if is_apart or any(first.left + 1 < cut <= second.left + 1 for cut in cuts):
            yield glyphs[start:index]
            start = index
    yield glyphs[start:]


def _in_reading_order(glyphs: list[_Glyph], size: float) -> list[_Glyph]:
    """Order a row that has right-to-left letters by where they stand, as bidi layout would."""
    placed = [_ligature(list(same)) for _, same in groupby(glyphs, lambda g: (g.left, g.right))]
    placed.sort(key=lambda glyph: glyph.left + glyph.right)
    items: list[_Glyph | None] = []  # None is a space.
    edge = math.inf
    for glyph in placed:
        items += [None, glyph] if glyph.left - edge > _WORD_GAP * size else [glyph]
        edge = glyph.right if len(items) == 1 else max(edge, glyph.right)
    kinds = "".join(map(_direction, items))
    opposite = "R(?:[RD. ]*R)?"
    if kinds.count("R") >= kinds.count("L"):
        items, kinds, opposite = items[::-1], kinds[::-1], "[LD][LD.]*L(?:[LD. ]*L)?|D(?:[D.]*D)?"
    for run in re.finditer(opposite, kinds):
        items[run.start() : run.end()] = items[run.start() : run.end()][::-1]
    for before, item in pairwise([None, *items]):
        if item:
            item.follows_space = before is None
    return [item for item in items if item]


def _ligature(letters: list[_Glyph]) -> _Glyph:
    """Letters that share one glyph. PDFium turns them round along with the rest of their word."""
    text = "".join(letter.text for letter in letters)
    letters[0].text = (
        text[::-1] if RIGHT_TO_LEFT.match(text) and not _LAM_ALEF.match(text) else text
    )
    return letters[0]


def _direction(glyph: _Glyph | None) -> str:
    """Right-to-left, left-to-right, digit, punctuation or space."""
    if glyph is None:
        return " "
    if RIGHT_TO_LEFT.match(glyph.text):
        return "R"
    return "D" if glyph.text.isdigit() else "L" if glyph.text.isalpha() else "."


def _cleaned(text: str) -> str:
    if not text.isascii():
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = text.translate(_TICKS)
    return one_line(_UNMAPPED.sub(" ", text).replace("\xad", ""))
