"""What all readers need to describe a document's structure."""

from collections.abc import Iterable
from dataclasses import replace

from groundwell.text.labels import one_line
from groundwell.text.reading.document import Block

MAX_HEADING_CHARACTERS = 200
MAX_CONTEXT_CHARACTERS = 1000
_MANY_BLOCKS = 100_000
_JOINED_LENGTH = 400


class Outline:
    """The path of headings above the current position."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self.path: tuple[str, ...] = ()

    def enter(self, level: int, title: str) -> None:
        self._open = [heading for heading in self._open if heading[0] < level]
        if title := one_line(title, MAX_HEADING_CHARACTERS):
            self._open.append((level, title))
        self.path = tuple(title for _, title in self._open)


class BlockList:
    """Collects blocks. Past a great many, near neighbours are joined, which bounds memory."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self._kept: list[Block] = []
        for block in blocks:
            self.add(block)

    def add(self, block: Block) -> None:
        if not self._kept:
            self._kept.append(replace(block, start=0))
            return
        last = self._kept[-1]
        room = _MANY_BLOCKS if _labels(block) == _labels(last) else 4 * _MANY_BLOCKS
        if block.start - last.start > (0 if len(self._kept) < room else _JOINED_LENGTH):
            self._kept.append(block)

    def finish(self) -> tuple[Block, ...]:
        return tuple(self._kept) or (Block(0),)


def _labels(block: Block) -> tuple[object, ...]:
    return block.headings, block.context, block.page, block.speaker
