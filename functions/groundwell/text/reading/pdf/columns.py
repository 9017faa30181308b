"""Columns of prose that a PDF draws across the page, line by line."""

from collections.abc import Iterator
from itertools import pairwise

from groundwell.text.reading.pdf.geometry import Row

_LEAST_LINES = 3
_LEAST_WORDS_A_LINE = 3.5


def by_column(rows: list[Row]) -> Iterator[Row]:
    """Such columns are read one after the other. A table without rules stays as it is."""
    start = 0
    while start < len(rows):
        end, columns = _columns_from(rows, start)
        for column in columns:
            yield from by_column(column) if len(columns) > 1 else column
        start = end


def _columns_from(rows: list[Row], start: int) -> tuple[int, list[list[Row]]]:
    for span, following in pairwise(rows[start]):
        gutter = max(span.left, following.left) - span.size / 2
        end = start + 1
        while end < len(rows) and _continues(rows[end - 1], rows[end], gutter):
            end += 1
        left = [[s for s in row if s.left < gutter] for row in rows[start:end]]
        right = [[s for s in row if s.left >= gutter] for row in rows[start:end]]
        columns = [[row for row in side if row] for side in (left, right)]
        if all(map(_is_prose, columns)):
            return end, columns if span.left < following.left else columns[::-1]
    return start + 1, [[rows[start]]]


def _continues(above: Row, row: Row, gutter: float) -> bool:
    is_close = 0 < row[0].baseline - above[0].baseline < 3 * row[0].size
    return is_close and not any(span.left < gutter < span.right for span in row)


def _is_prose(column: list[Row]) -> bool:
    """Its sentences run on from line to line, which a table's cells do not."""
    lines = [row[0].text for row in column]
    running_on = sum(line[0].isalpha() and not line[0].isupper() for line in lines[1:])
    words = sum(len(line.split()) for line in lines)
    is_long = len(lines) >= _LEAST_LINES and words >= _LEAST_WORDS_A_LINE * len(lines)
    return is_long and running_on >= len(lines) / 3
