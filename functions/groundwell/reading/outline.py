"""What all readers need to describe a document's structure."""

from collections.abc import Iterable

from groundwell.reading.document import Block

MAX_HEADING_CHARACTERS = 200
MAX_CONTEXT_CHARACTERS = 1000
_MAX_BLOCKS = 250_000


class Outline:
    """The path of headings above the current position."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self.path: tuple[str, ...] = ()

    def enter(self, level: int, title: str) -> None:
        self._open = [heading for heading in self._open if heading[0] < level]
        if title := shorten(title, MAX_HEADING_CHARACTERS):
            self._open.append((level, title))
        self.path = tuple(title for _, title in self._open)


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters, for a label that many blocks repeat."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def settle_blocks(blocks: Iterable[Block], text_length: int) -> tuple[Block, ...]:
    """Make the first block start at 0, and join tiny neighbours in a huge text to bound memory."""
    spacing = text_length // _MAX_BLOCKS
    kept: list[Block] = []
    for block in blocks:
        if not kept:
            block = Block(0, block.headings, block.context, block.page, block.speaker, block.time)
        elif block.start - kept[-1].start <= spacing and (
            len(kept) >= 2 * _MAX_BLOCKS or _labels(block) == _labels(kept[-1])
        ):
            continue
        kept.append(block)
    return tuple(kept) or (Block(0),)


def _labels(block: Block) -> tuple[object, ...]:
    return block.headings, block.context, block.page, block.speaker
