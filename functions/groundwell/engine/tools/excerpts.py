"""Cuts code hits down to the lines that hold the query's words."""

import re
from collections import defaultdict
from collections.abc import Sequence

from groundwell.api.search import Hit
from groundwell.engine.wording import lines
from groundwell.text.chunking.lines import LineIndex
from groundwell.text.labels import one_line, verbatim

_MOST_LINES = 14
_MOST_CHARACTERS = 700
_LONGEST_LINE = 100
_LONGEST_HEADING = 60


def excerpt(hit: Hit) -> Hit:
    """Cut a hit down to the earliest run of lines that holds the most of the query's words."""
    index, words = LineIndex(hit.text), _words_by_line(hit)

    def run_from(first: int) -> range:
        ends = range(first + 1, min(first + _MOST_LINES, len(index) + 1) + 1)
        room = index.start_of(first) + _MOST_CHARACTERS
        return range(first, max((n for n in ends if index.start_of(n) <= room), default=first + 1))

    best = max(
        map(run_from, sorted({1, *words})),
        key=lambda run: len({word for number in run for word in words.get(number, ())}),
    )
    start, end = index.start_of(best.start), index.start_of(best.stop)
    return hit.model_copy(
        update={
            "text": hit.text[start:end],
            "start": hit.start + start,
            "end": hit.start + end,
            "start_line": hit.start_line + best.start - 1,
            "end_line": hit.start_line + best.stop - 2,
            "highlights": None,
        }
    )


def one_line_each(hits: Sequence[Hit]) -> str:
    """Format one line for each hit, grouped by file, with the best file first."""
    by_path = defaultdict(list)
    for hit in hits:
        by_path[verbatim(hit.path)].append(_best_line(hit))
    return lines(
        lines([path, *rows]) if rows[1:] else f"{path}:{rows[0]}" for path, rows in by_path.items()
    )


def _best_line(hit: Hit) -> str:
    """The first line with the most of the query's words, or else the hit's range."""
    index, words = LineIndex(hit.text), _words_by_line(hit)
    if not words:
        return f"{hit.start_line}-{hit.end_line}{_label(hit.heading or '')}"
    best = max(sorted(words), key=lambda number: len(words[number]))
    text = one_line(hit.text[index.start_of(best) : index.start_of(best + 1)], _LONGEST_LINE)
    # Label the line with the passage's definitions, without their class names, unless the line
    # already names one.
    names = re.sub(r"\w+\.(?=\w)", "", hit.heading or "").split(", ")
    heading = "" if any(name in text for name in names) else ", ".join(names)
    return f"{hit.start_line + best - 1}{_label(heading)}: {verbatim(text)}"


def _label(heading: str) -> str:
    return f" ({verbatim(heading, _LONGEST_HEADING)})" if heading else ""


def _words_by_line(hit: Hit) -> dict[int, set[str]]:
    index, words = LineIndex(hit.text), defaultdict(set)
    for start, end in hit.highlights or ():
        words[index.line_of(start)].add(hit.text[start:end].lower())
    return words
