"""Cutting a stretch of prose into windows whose boundaries survive an edit elsewhere.

Filling windows from the start would move every boundary after an edit, and each moved window
is embedded again. So each break is ranked by a hash of the words around it, and a cut falls
where a break outranks its neighbours.

Sizes are in UTF-8 bytes, which follow token counts across scripts far better than characters.
"""

import re
import unicodedata
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’)\]]*\s+(?![a-z\s])|[。！？][」』）”]*\s*""")
_PARAGRAPH_END = re.compile(r"\n(?:[ \t\r]*+\n)++|\n(?=[ \t]{0,12}(?:[-*+•|]|\d{1,3}[.)]) )")
_LINE_END = re.compile(r"[\r\n]+")
_CLAUSE_END = re.compile(r"[.,;:!?]\s+|[、，；]")
_WORD_END = re.compile(r"\s+")

_BREAKS = (_PARAGRAPH_END, SENTENCE_END, _LINE_END, _CLAUSE_END, _WORD_END)
# Tries at one kind of break before a weaker kind is used. Bounded, to keep the time linear.
_ROUNDS = 2
# Ranking every word of a longer run without punctuation costs more than stable cuts save.
_LONGEST_RANKED_RUN = 100_000


def largest_window(size: int) -> int:
    """The hard cap on windows that average `size`."""
    return size * 8 // 5


class WindowCutter:
    def __init__(self, text: str, block_starts: Sequence[int], size: int) -> None:
        self._text = text
        self._block_starts = block_starts
        self._size = size
        self._cap = largest_window(size)
        self._spacing = size * 11 // 20

    def cut(self, start: int, end: int, attempt: int = 0) -> Iterator[tuple[int, int]]:
        """Tile `start..end`, at the strongest kind of break that gives small enough windows."""
        if end - start <= self._cap and self._bytes(start, end) <= self._cap:
            yield start, end
            return
        breaks = self._breaks(attempt // _ROUNDS, start, end)
        if breaks is None:
            yield from self._cut_by_length(start, end)
            return
        for left, right in pairwise([start, *self._peaks(breaks, start, end), end]):
            yield from self.cut(left, right, attempt + 1)

    def _breaks(self, kind: int, start: int, end: int) -> Iterable[int] | None:
        if kind == 0:
            starts = self._block_starts
            return starts[bisect_right(starts, start) : bisect_left(starts, end)]
        if kind > len(_BREAKS):
            return None
        pattern = _BREAKS[kind - 1]
        if pattern is _WORD_END and end - start > _LONGEST_RANKED_RUN:
            return None
        return (match.end() for match in pattern.finditer(self._text, start, end))

    def _peaks(self, breaks: Iterable[int], start: int, end: int) -> Iterator[int]:
        """The breaks that no other outranks within the spacing, kept that far apart."""
        last_allowed = self._bytes(start, end) - self._spacing
        first_allowed = self._spacing
        best: tuple[int, int, int] | None = None
        offset, previous = 0, start
        for position in breaks:
            offset += self._bytes(previous, position)
            previous = position
            if offset > last_allowed:
                break
            if best and offset >= best[2] + self._spacing:
                yield best[1]
                first_allowed, best = best[2] + self._spacing, None
            if offset >= first_allowed:
                rank = zlib.crc32(self._text[max(position - 8, 0) : position + 32].encode())
                if not best or rank > best[0]:
                    best = (rank, position, offset)
        if best:
            yield best[1]

    def _cut_by_length(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        text = self._text
        while end - start > self._cap or self._bytes(start, end) > self._cap:
            piece = text[start : start + self._size].encode()[: self._size].decode(errors="ignore")
            stop = start + (piece.rfind(" ", len(piece) // 2) + 1 or len(piece))
            earliest = start + len(piece) // 2
            while stop > earliest and self._is_inside_character(stop):
                stop -= 1
            yield start, stop
            start = stop
        yield start, end

    def _is_inside_character(self, position: int) -> bool:
        pair = self._text[position - 1 : position + 1]
        return pair == "\r\n" or "\u200d" in pair or unicodedata.category(pair[1])[0] == "M"

    def _bytes(self, start: int, end: int) -> int:
        return len(self._text[start:end].encode())
