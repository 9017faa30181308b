"""Reads member chains, such as `self.cart().total`, from code without its comments and strings."""

import re
from typing import NamedTuple

from groundwell.engine.lookups.resolution.dialects import Dialect

# How many characters around a name are read. It bounds the work for one name.
_REACH = 2000
_LONGEST_CHAIN = 30
_WORD = re.compile(r"\w+")
_OPENS_CALL = re.compile(r"[ \t]*(?:(?:::)?<[\w\s,.<>\[\]?:&']{0,200}>)?(?:!|\?\.)?\(")
_LEADS_VALUE = re.compile(r"\s*(?:(?:await|new|try|mut)\s+|[&*$])*")
_ENDS_VALUE = re.compile(r"[?!]*[ \t]*(?:[\n;,){}]|\Z|(?:or|as)\b|\?\?|\|\|)")
_TYPE_ARGUMENTS_BEFORE = re.compile(r"(?:::)?<[\w\s,.<>\[\]?:&']*>$")
_BRACES = re.compile(r"(\{[^{}]*\})")
_PARENTHESES = re.compile(r"[()]")


class Step(NamedTuple):
    name: str
    is_called: bool = False


LITERAL = Step('"')
"""The first step of a chain that starts with a string literal."""
UNREADABLE = Step("?")
"""The first step of a chain that starts with an unparsed expression, such as `rows[0]`."""


def code_only(text: str, dialect: Dialect) -> str:
    """Replace comments and the contents of strings with spaces, so that offsets stay the same."""

    def blanked(found: re.Match[str]) -> str:
        if found["comment"]:
            return _blank(found[0])
        opening = text[max(found.start() - 3, 0) : found.start() + 1]
        parts = [found[0][1:-1]]
        if dialect.interpolated and re.search(dialect.interpolated, opening):
            parts = _BRACES.split(parts[0])
        return '"' + "".join(p if n % 2 else _blank(p) for n, p in enumerate(parts)) + '"'

    return dialect.not_code.sub(blanked, text)


def opens_call(code: str, offset: int) -> bool:
    return _OPENS_CALL.match(code, offset) is not None


def receiver_of(code: str, offset: int, dialect: Dialect) -> list[Step]:
    """The chain before the name at `offset`: `self.cart()` for `self.cart().total`.

    Empty if none.
    """
    steps: list[Step] = []
    before = code[max(offset - _REACH, 0) : offset].rstrip()
    while separator := next((s for s in dialect.separators if before.endswith(s)), None):
        before = before.removesuffix(separator).rstrip()
        if before.endswith("."):
            break  # A range or a spread, and no member.
        if before.endswith('"'):
            return [LITERAL, *steps]
        if is_called := before.endswith(")"):
            before = before[: _opening_of_last_group(before)]
        if before.endswith(">") and (arguments := _TYPE_ARGUMENTS_BEFORE.search(before[-80:])):
            before = before.removesuffix(arguments[0])
        word = _WORD.match(before[:-200:-1])
        if word is None or len(steps) == _LONGEST_CHAIN:
            return [UNREADABLE, *steps]
        steps.insert(0, Step(word[0][::-1], is_called))
        before = before[: -word.end()].rstrip()
    return steps


def chain_at(code: str, offset: int, dialect: Dialect) -> list[Step]:
    """Parse the expression at `offset` as a member chain. Empty if it is anything more complex."""
    text = code[offset : offset + _REACH]
    place = lead.end() if (lead := _LEADS_VALUE.match(text)) else 0
    steps: list[Step] = []
    while (word := _WORD.match(text, place)) and len(steps) < _LONGEST_CHAIN:
        call = _OPENS_CALL.match(text, word.end())
        steps.append(Step(word[0], call is not None))
        place = end_of_group(text, call.end() - 1) if call else word.end()
        rest = text[place:].lstrip()
        separator = next((s for s in dialect.separators if rest.startswith(s)), None)
        if separator is None:
            return steps if _ENDS_VALUE.match(text, place) else []
        place = len(text) - len(rest.removeprefix(separator).lstrip())
    return []


def end_of_group(text: str, opening: int) -> int:
    """The offset after the parenthesis that closes the one at `opening`, or the text's end."""
    depth = 0
    for mark in _PARENTHESES.finditer(text, opening):
        depth += 1 if mark[0] == "(" else -1
        if depth == 0:
            return mark.end()
    return len(text)


def _opening_of_last_group(text: str) -> int:
    depth = 0
    for mark in _PARENTHESES.finditer(text[::-1]):
        depth += 1 if mark[0] == ")" else -1
        if depth == 0:
            return len(text) - mark.end()
    return 0


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
