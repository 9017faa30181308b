"""Base64 inside a document, such as a pasted image. It is noise to search and to a model."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from groundwell.text.reading.document import Document
from groundwell.text.reading.outline import BlockList

_ALPHABET = "[A-Za-z0-9+/]"
# One long line, or lines that are wrapped as in e-mail.
_RUN = re.compile(rf"{_ALPHABET}{{60,}}+(?:\r?\n{_ALPHABET}{{60,}}+)*+(?:\r?\n{_ALPHABET}*+=)?=*+")
_AS_LETTERS = bytes(b"a"[0] if re.match(_ALPHABET, chr(byte)) else 0 for byte in range(256))
_SHORTEST = 200
_STAND_IN = "…"
_SLICE = 1_000_000


def without_base64(document: Document) -> Document:
    text = document.text
    if not _has_long_run(text):
        return document
    spans = [run.span() for run in _RUN.finditer(text) if _is_base64(text, run)]
    if not spans:
        return document
    starts, ends = zip(*spans, strict=True)
    kept = (text[start:end] for start, end in zip((0, *ends), (*starts, None), strict=True))
    removed = [0, *accumulate(end - start - len(_STAND_IN) for start, end in spans)]
    blocks = BlockList(
        replace(block, start=block.start - removed[passed])
        for block in document.blocks
        if (passed := bisect_right(ends, block.start)) == bisect_right(starts, block.start - 1)
    )
    note = "Embedded base64 data was left out, so offsets count in the text without it."
    return replace(
        document,
        text=_STAND_IN.join(kept),
        blocks=blocks.finish(),
        note=f"{document.note} {note}" if document.note else note,
    )


def _has_long_run(text: str) -> bool:
    """Many times quicker than `_RUN`, which few documents need. Slices keep the copies small."""
    slices = (text[start : start + _SLICE + 60] for start in range(0, len(text), _SLICE))
    return any(b"a" * 60 in s.encode("ascii", "replace").translate(_AS_LETTERS) for s in slices)


def _is_base64(text: str, run: re.Match[str]) -> bool:
    """A list of hashes or a gene's sequence has only one case, or no digits."""
    if text.endswith("base64,", 0, run.start()):
        return True
    is_mixed = all(re.search(kind, run[0]) for kind in ("[g-z]", "[G-Z]", "[0-9]"))
    return is_mixed and run.end() - run.start() >= _SHORTEST
