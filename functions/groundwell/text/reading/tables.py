"""Tables from any format: one line a row, with the header as each row's context."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from statistics import median_high

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.outline import MAX_CONTEXT_CHARACTERS

_LOOKAHEAD_ROWS = 40
_FIGURE = re.compile(r"\W*+\d[\W\d]*$")


def add_table(builder: Builder, rows: Iterable[Sequence[str]]) -> None:
    """Title rows above the header become paragraphs. A sheet may hold several tables."""
    tidy = _tidy(rows)
    opening = list(islice(tidy, _LOOKAHEAD_ROWS))
    header_index = _find_header(opening)
    for title in opening[:header_index]:
        builder.paragraph(" | ".join(filter(None, title)))
    header = ""
    # Set at the top, and after a gap that follows figures: words there head another table.
    expecting_header = at_top = True
    previous: list[str] = []
    for row in chain(opening[header_index:], tidy):
        if not row:
            expecting_header = _has_figures(previous)
            continue
        line = " | ".join(row)
        if at_top or (expecting_header and _filled(row) > 1 and not _has_figures(row)):
            builder.paragraph(line)
            labelled = _filled(row) > 1 and any(character.isalpha() for character in line)
            header = one_line(line, MAX_CONTEXT_CHARACTERS) if labelled else ""
        else:
            builder.row(line, header)
        at_top = False
        if _filled(row) > 1:
            expecting_header, previous = False, row


def _tidy(rows: Iterable[Sequence[str]]) -> Iterable[list[str]]:
    """Rows without trailing empty cells; any run of empty rows becomes one."""
    after_gap = True
    for row in rows:
        cells = [one_line(cell) if cell else "" for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells or not after_gap:
            yield cells
        after_gap = not cells


def _find_header(rows: list[list[str]]) -> int:
    """The first row that is about as wide and as full as the table."""
    wide = [row for row in rows if _filled(row) > 1]
    if not wide:
        return 0
    width, filled = median_high(map(len, wide)), median_high(map(_filled, wide))
    fitting = (
        index
        for index, row in enumerate(rows)
        if _filled(row) >= max(2, filled / 2) and len(row) >= 0.75 * width
    )
    index = next(fitting, 0)
    return index + 1 if _groups_columns(*rows[index : index + 3]) else index


def _groups_columns(*rows: list[str]) -> bool:
    """Whether the first of three rows holds merged labels, above the real header and figures."""
    if len(rows) < 3:
        return False
    groups, labels, values = rows
    fuller = _filled(labels) > _filled(groups) + 1
    return fuller and not _has_figures(labels) and _has_figures(values)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _has_figures(row: list[str]) -> bool:
    return any(_FIGURE.match(cell) for cell in row)
