"""Markdown's blocks, found in one pass that leaves the text unchanged.

A full parser would hold a token for every cell and span, gigabytes for a file at the size limit,
and only offsets are needed here.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from groundwell.text.labels import one_line
from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.outline import (
    MAX_CONTEXT_CHARACTERS,
    MAX_HEADING_CHARACTERS,
    BlockList,
    Outline,
)
from groundwell.text.reading.text import lines_of
from groundwell.text.reading.turns import find_speakers, with_turns

_FRONT_MATTER = re.compile(
    r"\ufeff?(---|\+\+\+)[ \t]*[\r\n]+(?=[\w\"'-]+[ \t]*[:=]).{0,20000}?[\r\n](?:\1|\.\.\.)[ \t]*"
    r"(?:\r\n?|\n|\Z)",
    re.DOTALL,
)
_HEADING = re.compile(r"\ufeff? {0,3}(#{1,6})(?:[ \t]+(.*)|$)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}+[ \t]*$")
_FENCE = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}+(?!.*`)|~{3,})")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])[ \t]")
_TABLE_RULE = re.compile(r"(?=.*\|)[ \t]*+\|?(?:[ \t]*+:?-++:?[ \t]*+(?:\||$))++[ \t]*$")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_EMPHASIS = re.compile(r"(\*{1,3}|`+)(\S(?:.*?\S)??)\1")
_HEADING_TAIL = re.compile(r"(?:^|\s)#+$|\s\{#[\w-]+\}$")


def read_markdown(text: str) -> Document:
    blocks = with_turns(text, _Scanner().blocks(text), find_speakers(text))
    return Document(text, "markdown", BlockList(blocks).finish())


def looks_like_markdown(text: str) -> bool:
    """Whether the text has a heading, fence or table, the marks that change how it is cut."""
    return any(
        _HEADING.match(line) or _FENCE.match(line) or _TABLE_RULE.match(line)
        for _, line in lines_of(text[:200_000])
    )


class _Scanner:
    def __init__(self) -> None:
        self._outline = Outline()
        self._closer: re.Pattern[str] | None = None
        self._table_header = ""
        self._in_block = False

    def blocks(self, text: str) -> Iterator[Block]:
        front_matter = _FRONT_MATTER.match(text)
        if front_matter:
            yield Block(0)
        lines = chain(lines_of(text, front_matter.end() if front_matter else 0), [(0, "")])
        underlined = False
        for (start, line), (_, following) in pairwise(lines):
            if underlined:
                underlined = False
            elif self._closer:
                if self._closer.search(line):
                    self._closer = None
            elif not line.strip():
                self._end_block()
            elif heading := self._heading(line, following):
                underlined = not _HEADING.match(line)
                self._outline.enter(*heading)
                self._end_block()
                yield Block(start, self._outline.path)
            elif block := self._body_block(start, line, following):
                yield block

    def _end_block(self) -> None:
        self._in_block, self._table_header = False, ""

    def _heading(self, line: str, following: str) -> tuple[int, str] | None:
        if marked := _HEADING.match(line):
            return len(marked[1]), _plain_title(marked[2] or "")
        underline = _UNDERLINE.match(following)
        if not underline or self._in_block or line.startswith(("    ", "\t", ">", "<")):
            return None
        if _LIST_ITEM.match(line) or _FENCE.match(line) or _RULE.match(line):
            return None
        return (1 if "=" in underline[1] else 2), _plain_title(line)

    def _body_block(self, start: int, line: str, following: str) -> Block | None:
        """The block that this line starts, if it starts one."""
        path = self._outline.path
        if closer := _closer_for(line):
            self._closer = closer
            self._end_block()
            return Block(start, path)
        if _RULE.match(line):
            self._end_block()
            return None
        if self._table_header:
            return None if _TABLE_RULE.match(line) else Block(start, path, self._table_header)
        continues, self._in_block = self._in_block, True
        if "|" in line and _TABLE_RULE.match(following):
            self._table_header = one_line(line.strip().strip("|"), MAX_CONTEXT_CHARACTERS)
            return Block(start, path)
        return None if continues and not _LIST_ITEM.match(line) else Block(start, path)


def _closer_for(line: str) -> re.Pattern[str] | None:
    """What ends the code fence or comment that this line opens. Neither can hold a heading."""
    if fence := _FENCE.match(line):
        return re.compile(rf"^[ \t]*{fence[1][0]}{{{len(fence[1])},}}[ \t]*$")
    if line.startswith("<!--") and "-->" not in line:
        return re.compile("-->")
    return None


def _plain_title(source: str) -> str:
    title = _HEADING_TAIL.sub("", source[: 4 * MAX_HEADING_CHARACTERS].strip())
    return _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", title)).lstrip("\ufeff")
