"""Hyphens at line ends. A PDF does not say which were typed and which only divide a word."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

_DIVIDED = re.compile(r"\b(\w+)-\n(\w+)")
_WORD = re.compile(r"\w+(?:-\w+)*")
# As in `short- and long-term`.
_CONJUNCTIONS = frozenset({"and", "or", "und", "oder"})


class Hyphens:
    def __init__(self, lines: Callable[[], Iterable[str]], spellings: dict[str, str]) -> None:
        """`lines` gives the whole document. Words that stay in doubt are added to `spellings`."""
        self._lines, self._spellings = lines, spellings

    def rejoin(self, text: str) -> str:
        return _DIVIDED.sub(self._spelling, text) if "-\n" in text else text

    def _spelling(self, divided: re.Match[str]) -> str:
        first, second = divided.groups()
        joined, hyphenated = first + second, f"{first}-{second}"
        if second in _CONJUNCTIONS:
            return f"{first}- {second}"
        if hyphenated.lower() in self._words or not joined.isalpha():
            return hyphenated
        if joined.lower() in self._words:
            return joined
        if first[-1].isupper() != second[0].isupper():
            return hyphenated
        self._spellings[joined] = hyphenated
        return joined

    @cached_property
    def _words(self) -> set[str]:
        return {word for line in self._lines() for word in _WORD.findall(line.lower())}
