"""From a PDF's lines to its headings and paragraphs, without running headers and footers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.outline import MAX_HEADING_CHARACTERS

_MARGIN = 0.11
_HEADING_SCALE = 1.15
_NUMBER = re.compile(r"\d{1,6}")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    depth: float
    """Points from the top of the page."""
    page_height: float
    size: float


def without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop the lines in the margins that recur from page to page."""
    body_size = _body_size(pages)
    found_on: defaultdict[tuple[object, ...], set[int]] = defaultdict(set)
    for number, lines in enumerate(pages):
        for line in lines:
            for key in _margin_keys(line, number, body_size):
                found_on[key].add(number)
    with_text = sum(map(bool, pages))
    # Three pages suffice in a long document, where each chapter has its own header.
    enough = 2 if with_text <= 3 else 3
    running = {key for key, numbers in found_on.items() if len(numbers) >= enough}
    kept = [
        [line for line in lines if running.isdisjoint(_margin_keys(line, number, body_size))]
        for number, lines in enumerate(pages)
    ]
    return kept if any(kept) else pages


def _margin_keys(line: Line, page: int, body_size: float) -> Iterator[tuple[object, ...]]:
    """What stays the same if this line is a running one: all of it, or all but the page number."""
    from_edge = min(line.depth, line.page_height - line.depth)
    if not from_edge <= _MARGIN * line.page_height or line.size >= _HEADING_SCALE * body_size:
        return
    place = (line.depth == from_edge, round(from_edge / 4, 0))
    yield place, line.text
    for number in _NUMBER.finditer(line.text[:200]):
        yield place, line.text[: number.start()], int(number[0]) - page, line.text[number.end() :]


def add_pages(
    pages: list[list[Line]], bookmarks: dict[tuple[int, str], int], builder: Builder
) -> None:
    """Headings are the bookmarked lines if there are any, and otherwise the larger ones."""
    body_size = _body_size(pages)
    paragraphs = [
        (number, paragraph)
        for number, lines in enumerate(pages, 1)
        for paragraph in _paragraphs(lines)
    ]
    bookmarked = any((number, _joined(lines)) in bookmarks for number, lines in paragraphs)
    sizes = sorted({lines[0].size for _, lines in paragraphs}, reverse=True)
    for number, lines in paragraphs:
        builder.page = number
        title = _joined(lines)
        level = bookmarks.get((number, title))
        if not bookmarked and lines[0].size >= _HEADING_SCALE * body_size and _is_title(title):
            level = sizes.index(lines[0].size)
        if level is None:
            builder.paragraph("\n".join(line.text for line in lines))
        else:
            builder.heading(level, title)


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    """A paragraph ends where the size changes or the lines stand further apart than usual."""
    steps = [(below.depth - line.depth) / (line.size or 1) for line, below in pairwise(lines)]
    usual = min(median_low([step for step in steps if step > 0.8] or [1.2]), 2.4)
    start = 0
    for index, step in enumerate(steps, 1):
        if abs(lines[index].size - lines[index - 1].size) > 0.5 or not -1 < step < 1.25 * usual:
            yield lines[start:index]
            start = index
    if lines:
        yield lines[start:]


def _body_size(pages: list[list[Line]]) -> float:
    characters: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            characters[line.size] += len(line.text)
    return max(characters, key=characters.__getitem__, default=0) or 1


def _joined(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def _is_title(text: str) -> bool:
    lettered = sum(character.isalpha() for character in text) > 1
    return lettered and len(text) <= MAX_HEADING_CHARACTERS and not text.endswith(".")
