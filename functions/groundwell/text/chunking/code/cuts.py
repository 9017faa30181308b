"""Where to cut code, so that an edit in one place leaves the other chunks as they were.

Filling chunks from the top would move every boundary below an edit, and each moved chunk is
embedded again. Instead each line gets a rank that depends on nothing but its surroundings, and
any stretch that is too long is cut at its best line: between definitions first, then between
the least indented statements. A hash settles ties.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from groundwell.text.chunking.code.outline import Definition
from groundwell.text.chunking.lines import LineIndex
from groundwell.text.chunking.windows import WindowCutter

# In characters. A definition that fits the largest chunk stays whole.
LARGEST_CHUNK = 2000
TYPICAL_CHUNK = 1000
_SMALLEST_CHUNK = 200
_LARGEST_GROUP_OF_DEFINITIONS = 800

_MEMBER, _LOCAL_DEFINITION, _STATEMENT, _CONTINUATION = range(4)
_CONTINUES = (")", "]", "}", ".", "</", "else", "elif", "except", "finally", "end")
_LEADS_IN = ("#", "//", "/*", "*", "--", "@")


class _Candidate(NamedTuple):
    """Sorts best first."""

    tier: int
    depth: int
    tie: list[int]
    offset: int


def cut_points(text: str, lines: LineIndex, definitions: Sequence[Definition]) -> list[int]:
    """The offsets at which chunks start, followed by the text's length."""
    cuts = [0, len(text)]
    candidates = [*_between_definitions(text, lines, definitions), *_between_lines(text, lines)]
    for tier, _, _, offset in sorted(candidates):
        place = bisect_left(cuts, offset, 1)
        start, end = cuts[place - 1], cuts[place]
        limit = _LARGEST_GROUP_OF_DEFINITIONS if tier == _MEMBER else LARGEST_CHUNK
        if end - start > limit and min(offset - start, end - offset) >= _SMALLEST_CHUNK:
            cuts.insert(place, offset)
    return [*_within_long_lines(text, cuts), len(text)]


def _between_definitions(
    text: str, lines: LineIndex, definitions: Sequence[Definition]
) -> Iterator[_Candidate]:
    starts = {definition.comment_line for definition in definitions}
    for definition in definitions:
        tier = _LOCAL_DEFINITION if definition.is_local else _MEMBER
        tie = _hashes(definition.name)
        yield _Candidate(tier, 2 * definition.depth, tie, lines.start_of(definition.comment_line))
        line = definition.end_line + 1
        while (following := _line(text, lines, line)).isspace():
            line += 1
        if following and line not in starts and not following.lstrip().startswith(_CONTINUES):
            yield _Candidate(tier, 2 * definition.depth + 1, tie, lines.start_of(line))


def _between_lines(text: str, lines: LineIndex) -> Iterator[_Candidate]:
    if len(text) <= LARGEST_CHUNK:
        return
    previous = ""
    for number in range(1, len(lines) + 1):
        line = _line(text, lines, number)
        code = line.strip()
        if code:
            continues = code.startswith(_CONTINUES) or previous.startswith(_LEADS_IN)
            indent = len(line) - len(line.lstrip())
            # A paragraph one level in is as good a place as a statement at this level.
            depth = indent + (5 if previous else 0)
            tier = _CONTINUATION if continues and previous else _STATEMENT
            yield _Candidate(tier, depth, _hashes(code), lines.start_of(number))
        previous = code


def _within_long_lines(text: str, cuts: Sequence[int]) -> Iterator[int]:
    cutter = WindowCutter(text, (), TYPICAL_CHUNK)
    for start, end in pairwise(cuts):
        if end - start <= LARGEST_CHUNK:
            yield start
        else:
            yield from (left for left, _ in cutter.cut(start, end))


def _hashes(code: str) -> list[int]:
    """The first words count most, since edits change a line's value more often than its key."""
    return [crc32(word.encode()) for word in code.split(maxsplit=2)]


def _line(text: str, lines: LineIndex, number: int) -> str:
    return text[lines.start_of(number) : lines.start_of(number + 1)]
