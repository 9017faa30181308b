"""Offsets to line numbers and back."""

import re
from bisect import bisect_right

# `str.splitlines` also breaks at form feeds and U+2028, which editors and compilers do not count.
LINE_END = re.compile(r"\r\n?|\n")


class LineIndex:
    """The lines of a text. They count from 1 and end at LF, CRLF or CR; offsets are code points."""

    def __init__(self, text: str) -> None:
        self._length = len(text)
        self._starts = [0, *(match.end() for match in LINE_END.finditer(text))]
        if self._starts[-1] == len(text):
            self._starts.pop()

    def __len__(self) -> int:
        """The number of lines. A final line end does not begin another, and "" has none."""
        return len(self._starts)

    def line_of(self, offset: int) -> int:
        """The line that holds the character at `offset`; the last line for one past the end."""
        return max(1, bisect_right(self._starts, offset))

    def start_of(self, line: int) -> int:
        """The offset at which `line` begins; the text's length for a line past the end."""
        if line < 1:
            raise ValueError(f"Lines count from 1, not from {line}.")
        return self._starts[line - 1] if line <= len(self._starts) else self._length
