"""CSV with any common separator."""

import csv
import re
from collections import Counter, deque
from itertools import islice
from typing import TYPE_CHECKING

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.tables import add_table
from groundwell.text.reading.text import lines_of

if TYPE_CHECKING:
    from _csv import Reader

_SEPARATORS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*[\r\n]+')
# Matches a cell that is prose and not a column's label: it is long, ends a sentence, or continues a
# number such as `1,200 in May`.
_PROSE = re.compile(r"^.{41}|[.?!:]$|^\d{3} ")
_SAMPLE_ROWS = 200


def find_separator(text: str, *, named_csv: bool) -> str | None:
    """The separator that gives the most regular table, or None if this is not one.

    Without a .csv or .tsv name the evidence must be strong, because prose has commas too.
    """
    if hint := _EXCEL_HINT.match(text):
        return hint[1]
    sample = text[:100_000]
    if not named_csv and "\n" not in sample and "\r" not in sample:
        return None
    scores = {separator: _regularity(sample, separator, named_csv) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def read_delimited(text: str, separator: str, builder: Builder) -> None:
    text = without_hint(text)
    if _is_well_quoted(text, separator):
        add_table(builder, csv_rows(text, separator))
    else:
        # The quotes are unbalanced, so parse each line alone. Otherwise one open quote would
        # swallow every later row.
        add_table(builder, (_lone_row(line, separator) for _, line in lines_of(text)))


def without_hint(text: str) -> str:
    """Blank out Excel's `sep=;` first line, keeping the line numbers."""
    return "\n" + text[hint.end() :] if (hint := _EXCEL_HINT.match(text)) else text


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        deque(csv_rows(text, separator, strict=True) if '"' in text else (), maxlen=0)
    except csv.Error:
        return False
    return True


def _lone_row(line: str, separator: str) -> list[str]:
    if _is_well_quoted(line, separator):
        return next(csv_rows(line, separator), [])
    return line.split(separator)


def _regularity(sample: str, separator: str, named_csv: bool) -> float:
    if separator not in sample:
        return 0
    rows = [row for row in islice(csv_rows(sample, separator), _SAMPLE_ROWS) if any(row)]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    share = count / len(rows)
    if named_csv:
        return share
    header = next(row for row in rows if len(row) == width)
    labels = not any(_PROSE.search(cell) for cell in header)
    spaced = sample.count(separator + " ") * 2 > sample.count(separator)
    full = sum(map(bool, header)) >= max(2, width - 1)
    regular = share >= 0.8 and count >= (3 if width > 2 else 5)
    return share if regular and labels and full and not spaced else 0


def csv_rows(text: str, separator: str, *, strict: bool = False) -> "Reader":
    # Raise the csv module's limit of 128 KB a cell, which would refuse long texts.
    csv.field_size_limit(2**31 - 1)
    lines = (line + "\n" for _, line in lines_of(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
