"""Takes a record apart into sections, and puts it together again from some of them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pydantic import JsonValue
from pydantic_core import to_json

from groundwell.text.reading.markdown import read_markdown

SHORTENED = "[Shortened to fit the budget.]"

# Paragraphs, then lines and sentences, then words.
_FINER_BREAKS = (
    re.compile(r"(?:\r?\n[ \t]*){2,}"),
    re.compile(r"[\r\n]+|[.!?]\s+|[。！？]"),
    re.compile(r"\s+"),
)


@dataclass(frozen=True)
class Section:
    heading: str | None
    parts: Sequence[JsonValue]
    """The section whole or, if it is too large for that, in pieces of which the first few stay."""


def sections_of(record: JsonValue, fits: Callable[[str], bool]) -> list[Section]:
    """The sections of the record's largest text, or the items of its largest list."""
    body = _body(record)
    if isinstance(body, list):
        return [Section(None, body)]
    if not isinstance(body, str):
        return []
    headed = groupby(read_markdown(body).blocks, lambda block: block.headings)
    starts = [(next(blocks).start, " > ".join(path) or None) for path, blocks in headed]
    return [
        Section(heading, list(_pieces(body[start:end], fits, _FINER_BREAKS)))
        for (start, heading), (end, _) in pairwise([*starts, (len(body), "")])
    ]


def with_parts(record: JsonValue, parts: Sequence[JsonValue]) -> JsonValue:
    """The record with only these parts of its body."""
    if isinstance(record, dict) and record:
        key = _largest_field(record)
        return {**record, key: with_parts(record[key], parts)}
    if isinstance(record, list):
        return list(parts)
    if isinstance(record, str):
        return f"{''.join(map(str, parts)).rstrip()}\n\n{SHORTENED}"
    return record


def _body(record: JsonValue) -> JsonValue:
    return _body(record[_largest_field(record)]) if isinstance(record, dict) and record else record


def _largest_field(record: dict[str, JsonValue]) -> str:
    return max(record, key=lambda key: len(to_json(record[key])))


def _pieces(
    text: str, fits: Callable[[str], bool], breaks: Sequence[re.Pattern[str]]
) -> Iterator[str]:
    if not breaks or fits(text):
        yield text
        return
    cuts = sorted({0, len(text), *(found.end() for found in breaks[0].finditer(text))})
    for start, end in pairwise(cuts):
        yield from _pieces(text[start:end], fits, breaks[1:])
