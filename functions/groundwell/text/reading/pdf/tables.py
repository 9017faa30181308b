"""Tables that a PDF draws with ruled lines. An empty cell keeps its place."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from groundwell.text.reading.pdf.geometry import Row, Span
from groundwell.text.reading.pdf.rules import TOLERANCE, Rule, Rules
from groundwell.text.reading.pdf.text import RIGHT_TO_LEFT
from groundwell.text.reading.tables import is_figure

# A chart's grid has labels in few of its cells, and boxed columns of prose have few cells.
_LEAST_FILLED_SHARE = 0.2
_LEAST_FILLED = 4


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    size: float
    """Of its font."""


def with_tables(rows: list[Row], rules: Rules) -> list[Row | Table]:
    """Each table takes the place of the first row that it has words from."""
    items: list[Row | Table] = [*rows]
    for grid in _grids(rules):
        spans = [s for item in items if isinstance(item, list) for s in item if grid.holds(s)]
        if not (table := grid.table(spans)):
            continue
        kept: list[Row | Table] = []
        for item in items:
            if isinstance(item, Table):
                kept.append(item)
                continue
            if outside := [span for span in item if not grid.holds(span)]:
                kept.append(outside)
            if any(span is spans[0] for span in item):
                kept.append(table)
        items = kept
    return items


class _Grid:
    def __init__(self, horizontal: list[Rule], vertical: list[Rule]) -> None:
        self._horizontal, self._vertical = horizontal, vertical
        self._xs, self._ys = _edges(vertical, horizontal), _edges(horizontal, vertical)

    def holds(self, span: Span) -> bool:
        x, y = _middle(span)
        return self._xs[0] < x < self._xs[-1] and self._ys[0] < y < self._ys[-1]

    def table(self, spans: list[Span]) -> Table | None:
        height, width = len(self._ys) - 1, len(self._xs) - 1
        cells: defaultdict[tuple[int, int], list[Span]] = defaultdict(list)
        for span in spans:
            x, y = _middle(span)
            row = bisect_right(self._ys, y) - 1
            column = self._first_column(row, bisect_right(self._xs, x) - 1)
            cells[self._first_row(row, column), column].append(span)
        if width < 2 or len(cells) < max(_LEAST_FILLED, _LEAST_FILLED_SHARE * height * width):
            return None
        if any(map(_holds_a_layout, cells.values())):
            return None
        rows: list[list[str]] = []
        for row in sorted({row for row, _ in cells}):
            own = [cells.get((row, column), []) for column in range(width)]
            above = [
                cells.get((self._first_row(row, column), column), []) for column in range(width)
            ]
            rows += _by_line(own) if _has_unruled_rows(own) else [list(map(_text, above))]
        if 2 * sum(bool(RIGHT_TO_LEFT.search(span.text)) for span in spans) > len(spans):
            rows = [row[::-1] for row in rows]
        return Table(rows, spans[-1].size)

    def _first_row(self, row: int, column: int) -> int:
        """Where the cell begins, if it is merged downwards."""
        x = (self._xs[column] + self._xs[column + 1]) / 2
        while row and not any(
            r.position == self._ys[row] and r.covers(x) for r in self._horizontal
        ):
            row -= 1
        return row

    def _first_column(self, row: int, column: int) -> int:
        y = (self._ys[row] + self._ys[row + 1]) / 2
        while column and not any(
            rule.position == self._xs[column] and rule.covers(y) for rule in self._vertical
        ):
            column -= 1
        return column


def _grids(rules: Rules) -> Iterator[_Grid]:
    """Each set of rules that are connected by crossing or touching."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in rules.vertical:
        met = {h for h in rules.horizontal if h.covers(rule.position) and rule.covers(h.position)}
        vertical = [rule]
        for group in [group for group in groups if group[0] & met]:
            groups.remove(group)
            met, vertical = met | group[0], vertical + group[1]
        groups.append((met, vertical))
    return (_Grid(sorted(met), vertical) for met, vertical in groups if met)


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """Where the rules lie. A table with no outer border ends where the crossing rules do."""
    edges = sorted({rule.position for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    before = [start] if start < edges[0] - 3 * TOLERANCE else []
    return before + edges + ([end] if end > edges[-1] + 3 * TOLERANCE else [])


def _holds_a_layout(cell: list[Span]) -> bool:
    """Whether the cell has columns of its own, as a frame around part of a page does."""
    lines = Counter(round(span.baseline) for span in cell if len(span.text) > 3)
    return sum(count > 1 for count in lines.values()) > 2


def _has_unruled_rows(cells: list[list[Span]]) -> bool:
    """A bank statement rules only its columns. Text wraps within a cell, but figures do not."""
    figure_lines = [len({s.baseline for s in cell if is_figure(s.text)}) for cell in cells]
    return sum(count > 1 for count in figure_lines) > 1 or max(figure_lines) > 2


def _by_line(cells: list[list[Span]]) -> Iterator[list[str]]:
    placed = [(span, column) for column, cell in enumerate(cells) for span in cell]
    placed.sort(key=lambda pair: pair[0].baseline)
    while placed:
        first = placed[0][0]
        line = [pair for pair in placed if pair[0].baseline - first.baseline <= first.size / 2]
        del placed[: len(line)]
        yield [_text([s for s, place in line if place == column]) for column in range(len(cells))]


def _text(cell: list[Span]) -> str:
    lines = groupby(cell, lambda span: span.baseline)
    return "\n".join(" ".join(span.text for span in line) for _, line in lines)


def _middle(span: Span) -> tuple[float, float]:
    return (span.left + span.right) / 2, span.baseline - span.size / 3
