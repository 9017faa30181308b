"""What every reader does with text: cleaning it, and walking its lines."""

import re
from collections.abc import Iterator

_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE = re.compile(r"(?=.)([^\r\n]*)(?:\r\n?|\n|\Z)", re.DOTALL)


def clean_text(text: str) -> str:
    """Replace what PostgreSQL cannot store, NUL and lone surrogates, keeping every offset."""
    text = text.replace("\0", " ")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def lines_of(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each line's offset and its text without the line end, which is LF, CRLF or CR."""
    return ((match.start(), match[1]) for match in _LINE.finditer(text, start))
