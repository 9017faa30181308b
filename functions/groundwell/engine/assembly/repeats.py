"""Tracks the text that a recipe's reply already holds, so that no passage repeats it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pydantic import JsonValue

from groundwell.api.context import ContextPassage
from groundwell.engine.assembly.layouts import Records
from groundwell.engine.search.duplicates import DuplicateFinder, Wording
from groundwell.engine.search.exchanges import is_shown_beside
from groundwell.text.chunking.lines import LineIndex

# The shortest text that counts as a repeat when it lies inside a record. A shorter one, such as
# "Approved.", can do so by chance.
_MIN_QUOTE_CHARACTERS = 60


def documents_in(value: JsonValue) -> dict[str, list[str]]:
    """The rows that objects name with `source` and `sourceId`, as keys by table."""
    rows = defaultdict(list)
    for found in _walk(value):
        if row := row_named_by(found):
            rows[row[0]].append(row[1])
    return dict(rows)


def row_named_by(value: JsonValue) -> tuple[str, str] | None:
    if not (isinstance(value, dict) and "source" in value and "sourceId" in value):
        return None
    table = str(value["source"])
    return table if "." in table else f"public.{table}", str(value["sourceId"])


class Said:
    def __init__(self, records: Records) -> None:
        self._spans: defaultdict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        self._passages: list[ContextPassage] = []
        self._included = DuplicateFinder[ContextPassage]()
        self._texts = [
            (_plain(text), f"repeats the record {key}")
            for key, record in records.items()
            for text in _walk(record)
            if isinstance(text, str)
        ]

    def add(self, passage: ContextPassage) -> None:
        self._spans[passage.source, passage.source_id].append((passage.start, passage.end))
        self._passages.append(passage)
        self._included.add(passage, Wording.of_hit(passage, passage.end))

    def new_part(self, passage: ContextPassage) -> ContextPassage | str:
        """The part of the passage that is not included yet, or the reason why it adds nothing."""
        start, end = max(
            _gaps(passage.start, passage.end, self._spans[passage.source, passage.source_id]),
            key=lambda gap: gap[1] - gap[0],
        )
        if 2 * (end - start) < passage.end - passage.start:
            return "mostly overlaps an included passage"
        part = _slice(passage, start, end)
        if is_shown_beside(part, self._passages):
            return "is shown beside an included message"
        # Keep a passage with neighbours or selected columns even if its text repeats, since those
        # differ.
        if part.before or part.after or part.row:
            return part
        text = _plain(part.text)
        for earlier, reason in self._texts:
            if text == earlier or (len(text) >= _MIN_QUOTE_CHARACTERS and text in earlier):
                return reason
        if self._included.original_of(Wording.of_hit(part, part.end)):
            return "repeats an included passage"
        return part


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _walk(value: JsonValue) -> Iterator[JsonValue]:
    yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _walk(child)


def _gaps(start: int, end: int, taken: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The stretches from start to end that no span covers. Some may be empty or reversed."""
    for span_start, span_end in sorted(taken):
        yield start, min(span_start, end)
        start = max(start, span_end)
    yield start, end


def _slice(passage: ContextPassage, start: int, end: int) -> ContextPassage:
    if (start, end) == (passage.start, passage.end):
        return passage
    first, last = start - passage.start, end - passage.start
    lines = LineIndex(passage.text)
    return passage.model_copy(
        update={
            "text": passage.text[first:last],
            "start": start,
            "end": end,
            "start_line": passage.start_line + lines.line_of(first) - 1,
            "end_line": passage.start_line + lines.line_of(last - 1) - 1,
            # Drop the speaker if the start was cut, since someone else may be speaking there.
            "speaker": None if first else passage.speaker,
        }
    )
