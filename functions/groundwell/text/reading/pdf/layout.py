"""From a PDF's lines to its headings and paragraphs, without running headers and footers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from statistics import median_low

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.outline import MAX_HEADING_CHARACTERS
from groundwell.text.reading.pdf.hyphens import Hyphens
from groundwell.text.reading.pdf.tables import Table
from groundwell.text.reading.tables import add_table, is_figure

_MARGIN = 0.11
_HEADING_SCALE = 1.15
# A number after any other word, as in `Invoice 2`, is not taken for the page's.
_PAGE_NUMBER = re.compile(
    r"(?:^|[^\w\s#.,:$€£-]\s*|(?:^|\s)-\s*|\d\s+|\b(?:p|pg|page|pagina|página|seite|sida|side|strona"
    r"|стр|страница)\.?:?\s*|第\s*)(\d{1,4})(?![.,]?\d)",
    re.IGNORECASE,
)
_MOST_UNNUMBERED_PAGES = 30


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    depth: float
    """Points from the top of the page."""
    page_height: float
    size: float


Page = list[Line | Table]


def without_running_lines(pages: list[Page]) -> list[Page]:
    """Drop page numbers. Any other line that recurs in the margins is kept only at first."""
    body_size = _body_size(pages)
    found_on: defaultdict[tuple[object, ...], set[int]] = defaultdict(set)
    keys = [[list(_margin_keys(i, n, body_size)) for i in page] for n, page in enumerate(pages)]
    for number, page_keys in enumerate(keys):
        for key in chain.from_iterable(page_keys):
            found_on[key].add(number)
    # Three pages suffice in a long document, where each chapter has its own header.
    enough = 2 if sum(map(bool, pages)) <= 3 else 3

    def is_running(key: tuple[object, ...], number: int) -> bool:
        # Left and right pages can have different headers.
        is_repeat = not found_on[key].isdisjoint({number - 1, number - 2})
        return len(found_on[key]) >= enough and (is_repeat or key[0] == "only a number")

    kept = [
        [
            item
            for item, own in zip(page, keys[number], strict=True)
            if not any(is_running(key, number) for key in own)
        ]
        for number, page in enumerate(pages)
    ]
    return kept if any(kept) else pages


def _margin_keys(line: Line | Table, page: int, body_size: float) -> Iterator[tuple[object, ...]]:
    """What stays the same if this line is a running one: all of it, or all but the page number."""
    if isinstance(line, Table):
        return
    from_edge = min(line.depth, line.page_height - line.depth)
    if not from_edge <= _MARGIN * line.page_height or line.size >= _HEADING_SCALE * body_size:
        return
    place = (line.depth == from_edge, round(from_edge / 4, 0))
    yield "words", place, line.text
    for number in _PAGE_NUMBER.finditer(line.text[:200]):
        if abs(offset := int(number[1]) - page) <= _MOST_UNNUMBERED_PAGES:
            rest = line.text[: number.start(1)] + line.text[number.end() :]
            has_words = len(re.findall(r"[^\W\d]+", rest)) > 2
            yield "words" if has_words else "only a number", place, rest, offset


def add_pages(pages: list[Page], bookmarks: dict[tuple[int, str], int], builder: Builder) -> None:
    """Headings are the bookmarked lines if there are any, and otherwise the larger ones."""
    body_size = _body_size(pages)
    hyphens = Hyphens(lambda: (line.text for line in _lines_of(pages)), builder.spellings)
    parts = [(number, part) for number, page in enumerate(pages, 1) for part in _parts(page)]
    paragraphs = [(number, part) for number, part in parts if isinstance(part, list)]
    bookmarked = any((number, _joined(lines)) in bookmarks for number, lines in paragraphs)
    sizes = sorted({lines[0].size for _, lines in paragraphs}, reverse=True)
    header: list[str] = []
    for number, part in parts:
        is_page_start, builder.page = builder.page != number, number
        if isinstance(part, Table):
            rows = [list(map(hyphens.rejoin, row)) for row in part.rows]
            # A table that goes on from the last page may not repeat its header.
            if is_page_start and len(header) == len(rows[0]) and any(map(is_figure, rows[0])):
                rows.insert(0, header)
            add_table(builder, rows)
            header = [] if any(map(is_figure, rows[0])) else rows[0]
            continue
        header, title = [], _joined(part)
        level = bookmarks.get((number, title))
        if not bookmarked and part[0].size >= _HEADING_SCALE * body_size and _is_title(title):
            level = sizes.index(part[0].size)
        text = hyphens.rejoin("\n".join(line.text for line in part))
        if level is None:
            builder.paragraph(text)
        else:
            builder.heading(level, text)


def _parts(page: Page) -> Iterator[list[Line] | Table]:
    for _, run in groupby(page, type):
        alike = list(run)
        yield from (item for item in alike if isinstance(item, Table))
        yield from _paragraphs([item for item in alike if isinstance(item, Line)])


def _lines_of(pages: list[Page]) -> Iterator[Line]:
    return (item for page in pages for item in page if isinstance(item, Line))


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    """A paragraph ends where the size changes or the lines stand further apart than usual."""
    steps = [(below.depth - line.depth) / (line.size or 1) for line, below in pairwise(lines)]
    usual = min(median_low([step for step in steps if step > 0.8] or [1.2]), 2.4)
    start = 0
    for index, step in enumerate(steps, 1):
        line, below = lines[index - 1 : index + 1]
        is_next = abs(below.size - line.size) <= 0.5 and -1 < step < 1.25 * usual
        # A word can be divided between the foot of one column and the head of the next.
        if not is_next and not (line.text.endswith("-") and below.text[0].islower()):
            yield lines[start:index]
            start = index
    if lines:
        yield lines[start:]


def _body_size(pages: list[Page]) -> float:
    characters: Counter[float] = Counter()
    for item in chain.from_iterable(pages):
        texts = chain.from_iterable(item.rows) if isinstance(item, Table) else [item.text]
        characters[item.size] += sum(map(len, texts))
    return max(characters, key=characters.__getitem__, default=0) or 1


def _joined(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def _is_title(text: str) -> bool:
    lettered = sum(character.isalpha() for character in text) > 1
    return lettered and len(text) <= MAX_HEADING_CHARACTERS and not text.endswith(".")
