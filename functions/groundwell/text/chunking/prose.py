"""Cuts documents into small windows. They rank best, and a search merges them into passages."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

from groundwell.text.chunking.lines import LineIndex
from groundwell.text.chunking.pieces import Chunk, ChunkedDocument, Turn
from groundwell.text.chunking.windows import WindowCutter
from groundwell.text.labels import one_line, shorten
from groundwell.text.reading.document import Block, Document

WINDOW_SIZE = 500
HEADING_SEPARATOR = " > "

# The longest title, heading or speaker. They are repeated in each window's context, and must not
# outweigh its text.
_LONGEST_LABEL = 120
_LONGEST_TABLE_HEADER = 600
_WORD = re.compile(r"\w+")


def chunk_document(document: Document, title: str, size: int = WINDOW_SIZE) -> ChunkedDocument:
    """Tile the text with windows of about `size` UTF-8 bytes, and at most 1.6 times that.

    No window crosses a section or a page. The first line of a window's context says where it
    stands (title, headings, speaker); the rest is its table's header row, if it has one.
    """
    text = document.text
    blocks = document.blocks or (Block(0),)
    starts = [block.start for block in blocks]
    cutter = WindowCutter(text, starts, size)
    lines = LineIndex(text)
    title = _label(title)
    chunks = []
    for section_start, section_end, headings in _sections(text, blocks):
        heading = HEADING_SEPARATOR.join(map(_label, headings))
        windows = list(cutter.cut(section_start, section_end))
        for index, (start, end) in enumerate(windows):
            inside = blocks[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
            block = inside[0]
            speaker = _label(block.speaker or "")
            # Add the speaker to the context only in a turn's later windows. The first has it in its
            # text.
            place = (title, heading, speaker if start > block.start else "")
            context = HEADING_SEPARATOR.join(filter(None, place))
            if block.context:
                context += "\n" + shorten(block.context, _LONGEST_TABLE_HEADER)
            chunks.append(
                Chunk(
                    start=start,
                    end=end,
                    start_line=lines.line_of(start),
                    end_line=lines.line_of(end - 1),
                    heading=heading or None,
                    context=context,
                    keywords=_other_spellings(document, start, end),
                    labels=tuple(
                        (max(first, start) - start, min(last, end) - start)
                        for first, last in document.labels
                        if first < end and last > start
                    ),
                    page=block.page,
                    speaker=speaker or None,
                    time=block.time,
                    turns=_later_turns(inside, start),
                    windows_before=index,
                    windows_after=len(windows) - 1 - index,
                )
            )
    return ChunkedDocument(text, tuple(chunks), language=document.format, note=document.note)


def table_header(context: str) -> str | None:
    """The header row that `chunk_document` put in a window's context."""
    return context.partition("\n")[2] or None


def _sections(text: str, blocks: tuple[Block, ...]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    start = 0
    for block, following in pairwise(blocks):
        if block.headings == following.headings and block.page == following.page:
            continue
        if block.page == following.page and _leads_into(text, block, following):
            continue
        if following.start > start:
            yield start, following.start, block.headings
            start = following.start
    if len(text) > start:
        yield start, len(text), blocks[-1].headings


def _leads_into(text: str, block: Block, following: Block) -> bool:
    """Whether a block is a heading followed at once by a subsection.

    It is then joined to that subsection, since alone it would be a useless hit.
    """
    depth = len(block.headings)
    return (
        0 < depth < len(following.headings)
        and following.headings[:depth] == block.headings
        and text[block.start : following.start].strip("#=- \t\r\n") == block.headings[-1]
    )


def _later_turns(blocks: tuple[Block, ...], start: int) -> tuple[Turn, ...] | None:
    turns = tuple(
        (block.start - start, block.speaker and _label(block.speaker), block.time)
        for before, block in pairwise(blocks)
        if (block.speaker, block.time) != (before.speaker, before.time)
    )
    return turns or None


def _other_spellings(document: Document, start: int, end: int) -> str:
    words = _WORD.findall(document.text, start, end) if document.spellings else ()
    return " ".join(filter(None, map(document.spellings.get, words)))


def _label(text: str) -> str:
    return one_line(text, _LONGEST_LABEL)
