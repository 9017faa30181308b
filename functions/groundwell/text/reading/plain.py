"""Plain text and typed transcripts. The text is left unchanged."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from groundwell.text.reading.document import Block, Document
from groundwell.text.reading.outline import BlockList, Outline
from groundwell.text.reading.text import lines_of
from groundwell.text.reading.turns import find_speakers, with_turns

_UNDERLINE = re.compile(r"([=\-~^*#+])\1{2,}+[ \t]*$")


def read_plain(text: str) -> Document:
    speakers = find_speakers(text)
    blocks = BlockList(with_turns(text, _paragraphs(text), speakers)).finish()
    return Document(text, "transcript" if speakers else "text", blocks)


def _paragraphs(text: str) -> Iterator[Block]:
    """Paragraphs end at blank lines. Underlined titles rank in the order their styles appear."""
    outline = Outline()
    styles: list[str] = []
    in_paragraph = False
    for (start, line), (_, following) in pairwise(chain(lines_of(text), [(0, "")])):
        if not line.strip() or _UNDERLINE.match(line):
            in_paragraph = False
        elif not in_paragraph:
            in_paragraph = True
            if _is_underlined(line, following):
                if following[0] not in styles:
                    styles.append(following[0])
                outline.enter(styles.index(following[0]), line)
            yield Block(start, outline.path)


def _is_underlined(line: str, following: str) -> bool:
    # A short rule under a long line divides the text; it does not make a title.
    return bool(_UNDERLINE.match(following)) and len(line.strip()) <= min(
        120, 2 * len(following.strip())
    )
