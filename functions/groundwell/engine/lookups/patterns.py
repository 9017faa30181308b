"""Translates a literal, or a regular expression in ripgrep's syntax, for PostgreSQL.

PostgreSQL matches with an automaton, in time that is linear in the text, unless the pattern has a
backreference or a look-around, or is very large once its repetitions are written out. Those are
refused here, as ripgrep refuses them.
"""

import re
from dataclasses import dataclass
from itertools import groupby

from groundwell.errors import InvalidRequestError

_LARGEST_EXPANSION = 1000
_TOKEN = re.compile(
    r"""(?P<code>\\x(?:\{[0-9a-fA-F]{1,6}\}|[0-9a-fA-F]{2}))
    | (?P<escape>\\.)
    | (?P<set>\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\])
    | (?P<open>\((?!\?)|\(\?:|\(\?P?<\w+>)
    | (?P<extension>\(\?.{0,2})
    | (?P<close>\))
    | (?P<repeat>(?:[*+?]|\{(?P<least>\d+)(?:,(?P<most>\d*))?\})\??)
    | (?P<operator>[.^$|\[\\])
    | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)
_HEX_CODE = re.compile(r"\\x(?:\{([0-9a-fA-F]{1,6})\}|([0-9a-fA-F]{2}))|\\.", re.DOTALL)
_ESCAPES = {"b": r"\y", "B": r"\Y", "<": r"\m", ">": r"\M", "A": "^", "z": "$"} | {
    letter: f"\\{letter}" for letter in "dDsSwWtnfv"
}
_AS_TEXT = "To find the text as it is written, leave regex off."


@dataclass(frozen=True)
class Pattern:
    expression: str
    """The regular expression in PostgreSQL's syntax, with its options."""
    required: str
    """Text that every match holds. Looking for it first is many times faster than matching."""
    line_breaks: int
    """How many line breaks the pattern spells out. With none, a match lies within one line."""


def translate(pattern: str, *, regex: bool, ignore_case: bool) -> Pattern:
    pattern = re.sub(r"\r\n?", "\n", pattern)
    if regex:
        ignore_case |= pattern.startswith("(?i)")
        tokens = list(_TOKEN.finditer(pattern.removeprefix("(?i)")))
        _check_size(tokens)
        expression, runs = "".join(map(_translated, tokens)), _required_runs(tokens)
        line_breaks = sum(token[0] in ("\n", r"\n") for token in tokens)
    else:
        expression, runs = re.escape(pattern), pattern.split("\n")
        line_breaks = len(runs) - 1
    return Pattern(
        expression=("(?ni)" if ignore_case else "(?n)") + expression,
        required="" if ignore_case else max(runs, key=len, default=""),
        line_breaks=line_breaks,
    )


def _translated(token: re.Match[str]) -> str:
    text, kind = token[0], token.lastgroup
    if kind == "extension":
        raise InvalidRequestError(
            f"The pattern has a look-around or a flag, at `{text}`.",
            f"Neither is supported, except (?i) at the start. {_AS_TEXT}",
        )
    if kind == "escape" and _literal(token) is None:
        if text[1] not in _ESCAPES:
            what = "a backreference" if text[1].isdigit() else "an escape"
            raise InvalidRequestError(f"`{text}` is {what} that is not supported.", _AS_TEXT)
        return _ESCAPES[text[1]]
    if kind in ("code", "set"):
        # PostgreSQL's own \x takes every hexadecimal digit that follows.
        return _HEX_CODE.sub(lambda m: rf"\U{m[1] or m[2]:0>8}" if m[1] or m[2] else m[0], text)
    return "(?:" if kind == "open" else text


def _literal(token: re.Match[str]) -> str | None:
    """The one character that the token stands for, if it does."""
    character = token[0][-1]
    is_escaped = token.lastgroup == "escape" and not character.isalnum() and character not in "<>"
    return character if is_escaped or token.lastgroup == "plain" else None


def _required_runs(tokens: list[re.Match[str]]) -> list[str]:
    """The runs of literal characters that are outside every group and are not repeated."""
    characters: list[str | None] = []
    depth = 0
    for token in tokens:
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token[0] == "|" and not depth:
            return []
        if token.lastgroup == "repeat":
            del characters[-1:]
        characters.append(None if depth or token[0].endswith("\n") else _literal(token))
    return ["".join(filter(None, run)) for _, run in groupby(characters, lambda c: c is None)]


def _check_size(tokens: list[re.Match[str]]) -> None:
    groups: list[list[int]] = [[]]
    for token in tokens:
        if token.lastgroup == "open":
            groups.append([])
        elif token.lastgroup == "close" and len(groups) > 1:
            size = sum(groups.pop())
            groups[-1].append(max(size, 1))
        elif token.lastgroup != "repeat":
            groups[-1].append(1)
        elif groups[-1]:
            groups[-1][-1] *= max(int(token["most"] or token["least"] or 1), 1)
    if sum(map(sum, groups)) > _LARGEST_EXPANSION:
        raise InvalidRequestError(
            f"With its repetitions written out, the pattern has over {_LARGEST_EXPANSION:,} parts.",
            "Use * or + in place of a large count.",
        )
