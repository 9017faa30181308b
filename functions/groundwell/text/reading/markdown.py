"""Markdown's blocks, as a CommonMark parser finds them. The text is left unchanged."""

import re
from collections.abc import Iterator
from typing import Any

from pyromark import Options, events, events_with_range

from groundwell.text.labels import one_line
from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.outline import MAX_CONTEXT_CHARACTERS, BlockList, Outline
from groundwell.text.reading.turns import find_speakers, with_turns

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_HEADING_ATTRIBUTES
_FRONT_MATTER = (
    Options.ENABLE_YAML_STYLE_METADATA_BLOCKS | Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
)
_BLOCKS = frozenset(
    {"Heading", "Paragraph", "CodeBlock", "HtmlBlock", "BlockQuote", "Item", "Table", "TableRow"}
)
# The parser's tree is ten times its source, so a long text is parsed in pieces.
_PIECE_CHARACTERS = 1_000_000

# A block's kind, the parser's details of it, its depth, and its start and end.
_Span = tuple[str, Any, int, int, int]


def read_markdown(text: str) -> Document:
    blocks = with_turns(text, _blocks(text), find_speakers(text))
    return Document(text, "markdown", BlockList(blocks).finish())


def looks_like_markdown(text: str) -> bool:
    """Whether the text has a `#` heading, fence or table, the marks that change how it is cut."""
    return any(mark in text for mark in "#`~|") and any(
        kind == "Table" or (kind in {"Heading", "CodeBlock"} and text[start] in "#`~")
        for kind, details, _, start, _ in _parse(text, int(text[:1] == "\ufeff"), 200_000)
        if details != "Indented"
    )


def _blocks(text: str) -> Iterator[Block]:
    outline, header = Outline(), ""
    for kind, details, depth, start, end in _spans(text):
        if kind == "Heading" and not depth:
            outline.enter(int(details["level"][1]), _title(text[start:end]))
        elif kind == "Table":
            first_line = text[start : start + 2 * MAX_CONTEXT_CHARACTERS].splitlines()[0]
            header = one_line(first_line.strip().strip("|"), MAX_CONTEXT_CHARACTERS)
        # A nested block begins with the marks of those around it.
        if not depth or kind in {"Item", "TableRow"} or text[start - 2 : start].isspace():
            yield Block(start, outline.path, header if kind == "TableRow" else "")


def _spans(text: str) -> Iterator[_Span]:
    start, size = int(text[:1] == "\ufeff"), _PIECE_CHARACTERS
    # The parser would take any two rules for front matter, so it is asked only about the start.
    if text.startswith(("---", "+++"), start):
        event, span = next(events_with_range(_ascii(text[start:20_000]), options=_FRONT_MATTER))
        if "MetadataBlock" in str(event):
            yield "MetadataBlock", None, 0, start, (start := start + span["end"])
    while start + size < len(text):
        # The piece's last top-level block may be cut short, so the next piece begins with it.
        spans = list(_parse(text, start, size))
        last = max((span[3] for span in spans if not span[2]), default=start)
        yield from (span for span in spans if span[3] < last)
        start, size = last, _PIECE_CHARACTERS if last > start else len(text)
    yield from _parse(text, start, size)


def _parse(text: str, start: int, size: int) -> Iterator[_Span]:
    ends: list[int] = []
    for event, span in events_with_range(_ascii(text[start : start + size]), options=_OPTIONS):
        if isinstance(event, dict) and (tag := event.get("Start")):
            kind, details = next(iter(tag.items())) if isinstance(tag, dict) else (tag, None)
            if kind in _BLOCKS:
                while ends and ends[-1] <= span["start"]:
                    ends.pop()
                yield kind, details, len(ends), start + span["start"], start + span["end"]
                ends.append(span["end"])


def _ascii(text: str) -> str:
    """The parser counts bytes, so it gets a copy with one byte for each character."""
    return re.sub(r"\r(?!\n)", "\n", text).encode("ascii", "replace").decode()


def _title(heading: str) -> str:
    return "".join(
        str(event.get("Text") or event.get("Code") or "") if isinstance(event, dict) else " "
        for event in events(heading.replace("\r", "\n").replace("\n\n", "\n"), options=_OPTIONS)
    )
