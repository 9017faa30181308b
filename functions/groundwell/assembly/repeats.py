"""Knows what a payload already says, so that no passage says it again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pydantic import JsonValue

from groundwell.api.context import ContextPassage
from groundwell.assembly.layouts import Records
from groundwell.chunking.lines import LineIndex

# A shorter text, such as "Approved.", can stand inside another by chance.
_MIN_QUOTE_CHARACTERS = 60

DocumentKey = tuple[str, str]


class Said:
    def __init__(self, records: Records, excluded: JsonValue) -> None:
        self._documents = dict.fromkeys(_references(excluded), "the recipe excludes its document")
        self._texts: list[tuple[str, str]] = []
        self._spans: defaultdict[DocumentKey, list[tuple[int, int]]] = defaultdict(list)
        for key, record in records.items():
            reason = f"repeats the record {key}"
            self._documents |= dict.fromkeys(_references(record), reason)
            self._texts += [(_plain(v), reason) for v in _walk(record) if isinstance(v, str)]

    def add(self, passage: ContextPassage) -> None:
        self._spans[_key(passage.source, passage.source_id)].append((passage.start, passage.end))
        self._texts.append((_plain(passage.text), "repeats an included passage"))

    def new_part(self, passage: ContextPassage) -> ContextPassage | str:
        """The passage without what overlaps an included one, or else why it adds nothing."""
        document = _key(passage.source, passage.source_id)
        if document in self._documents:
            return self._documents[document]
        start, end = max(
            _gaps(passage.start, passage.end, self._spans[document]),
            key=lambda gap: gap[1] - gap[0],
        )
        if 2 * (end - start) < passage.end - passage.start:
            return "mostly overlaps an included passage"
        part = _slice(passage, start, end)
        text = _plain(part.text)
        for earlier, reason in self._texts:
            if text == earlier or (len(text) >= _MIN_QUOTE_CHARACTERS and text in earlier):
                return reason
        return part


def _key(source: str, source_id: object) -> DocumentKey:
    return source.removeprefix("public."), str(source_id)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _walk(value: JsonValue) -> Iterator[JsonValue]:
    yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _walk(child)


def _references(value: JsonValue) -> Iterator[DocumentKey]:
    for found in _walk(value):
        if isinstance(found, dict) and "source" in found and "sourceId" in found:
            yield _key(str(found["source"]), found["sourceId"])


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
            # Someone else may be speaking by the new start.
            "speaker": None if first else passage.speaker,
        }
    )
