"""The earlier messages that an e-mail quotes.

Each becomes a section of its own. A search can then collapse it into the message that it repeats,
and still finds it when that message is not in the index.
"""

import heapq
import re
from collections.abc import Iterator
from dataclasses import replace

from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.outline import BlockList

_HEADING = "Quoted message"
_MARKS = re.compile(r"^(?:>[ \xa0]?)*+(?=[^\S\n]*\S)", re.MULTILINE)
# What comes before a quote that has no `>` marks: Gmail's line, or Outlook's copy of the headers.
_INTRODUCTION = re.compile(
    r"^(?:.{0,200}\d.{0,200}(?:wrote|schrieb.{0,100}|a écrit ?|escribió|ha scritto):[ \t]*\r?\n"
    r"|(?:From|Von|De) ?: .+\n(?:\w{1,12} ?: .*\n){2,6})\s*+(?=[^>])",
    re.MULTILINE,
)


def is_quote(heading: str | None) -> bool:
    """Whether a chunk with this heading path is inside a quote."""
    return f"{_HEADING} " in (heading or "")


def with_quotes_apart(document: Document) -> Document:
    changes = list(_depths(document.text))
    if not changes:
        return document
    blocks, current, depth = BlockList(), document.blocks[0], 0
    starts: Iterator[tuple[int, int | Block]] = ((block.start, block) for block in document.blocks)
    for start, change in heapq.merge(changes, starts, key=lambda pair: pair[0]):
        if isinstance(change, Block):
            current = change
        else:
            depth = change
        headings = (f"{_HEADING} {depth}",) * bool(depth) + current.headings
        blocks.add(replace(current, start=start, headings=headings))
    return replace(document, blocks=blocks.finish())


def _depths(text: str) -> Iterator[tuple[int, int]]:
    """Each offset at which the depth of quoting changes, and the new depth."""
    introduced = {found.end() for found in _INTRODUCTION.finditer(text)}
    base = depth = 0
    for line in _MARKS.finditer(text):
        base += line.start() in introduced
        if depth != (depth := base + line[0].count(">")):
            yield line.start(), depth
