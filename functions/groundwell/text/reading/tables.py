"""Tables from any format: one line a row, with the header as each row's context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from statistics import median_high

from groundwell.text.labels import one_line
from groundwell.text.reading.builder import Builder
from groundwell.text.reading.outline import MAX_CONTEXT_CHARACTERS

_LOOKAHEAD_ROWS = 40
_MAX_SPAN = 100
_FIGURE = re.compile(r"\W*+\d[\W\d]*$")


def add_table(builder: Builder, rows: Iterable[Sequence[str]]) -> None:
    """Title rows above the header become paragraphs. A sheet may hold several tables."""
    tidy = _tidy(rows)
    opening = list(islice(tidy, _LOOKAHEAD_ROWS))
    header_index = _find_header(opening)
    for title in opening[:header_index]:
        builder.paragraph(" | ".join(filter(None, title)))
    header = ""
    # True at the top, and after an empty row that follows numbers. A row of words there is a new
    # table's header.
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


def cells_of(line: str) -> list[str]:
    """The cells of a row that `add_table` wrote."""
    return [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)]


def add_sheet(
    builder: Builder, name: str, rows: Iterable[Sequence[str]], *, has_more: bool = False
) -> None:
    """Add a sheet under its name.

    An empty one is skipped, unless `has_more` says that it has drawings or files.
    """
    filled = dropwhile(lambda row: not any(row), rows)
    if (first := next(filled, ())) or has_more:
        builder.heading(1, name)
        add_table(builder, chain([first], filled))


def spread_spans(rows: Iterable[Iterable[tuple[str, int, int]]]) -> Iterator[list[str]]:
    """Lay out cells given as text, rows spanned and columns spanned, as HTML gives them.

    A cell that spans rows is repeated in each, so that every row stands alone.
    """
    spanning: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(rows):
        cells: list[str] = []
        for cell in (*row, None):
            while (above := spanning.get(len(cells))) and above[0] > index:
                cells.append(above[1])
            if cell is not None:
                text, height, width = cell
                limit = _MAX_SPAN if len(cells) < _MAX_SPAN else 1
                for words in [text] + [""] * (min(width, limit) - 1):
                    spanning[len(cells)] = index + min(height, limit), words
                    cells.append(words)
        yield cells


def fill_merged(
    rows: Iterable[tuple[int, list[str]]], merged: Iterable[tuple[int, int, int]]
) -> Iterator[list[str]]:
    """Repeat a cell that is merged downwards in each of its rows that holds anything else.

    Rows come with their numbers, and each merged cell is its first row, last row and column.
    """
    starting: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for first, last, column in merged:
        starting[first].append((last, column))
    current: list[tuple[int, int, str]] = []
    for number, cells in rows:
        if current:
            current = [cell for cell in current if cell[0] >= number]
            for _, column, text in current if any(cells) else ():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        if number in starting:
            current += [(last, at, cells[at]) for last, at in starting[number] if at < len(cells)]
        yield cells


def _tidy(rows: Iterable[Sequence[str]]) -> Iterable[list[str]]:
    """Rows without trailing empty cells; any run of empty rows becomes one.

    A bar in a cell is escaped as in Markdown, so that it is not taken for the cell's end.
    """
    after_gap = True
    for row in rows:
        cells = [one_line(cell).replace("|", r"\|") if cell else "" for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells or not after_gap:
            yield cells
        after_gap = not cells


def _find_header(rows: list[list[str]]) -> int:
    """The index of the header: the first row that is about as wide and as full as most rows."""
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
    """Whether the first of three rows only groups columns, above the real header and a row of
    numbers.
    """
    if len(rows) < 3:
        return False
    groups, labels, values = rows
    fuller = _filled(labels) > _filled(groups) + 1
    return fuller and not _has_figures(labels) and _has_figures(values)


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _has_figures(row: list[str]) -> bool:
    return any(map(is_figure, row))


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.match(cell))
