"""SQL as tokens and statements."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

Token = re.Match[str]

NAME = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[^\W\d][\w$]*+)"""
QUALIFIED = rf"{NAME}(?:\.{NAME})*"
_TOKEN = re.compile(
    r"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z)|^\\[^\n]*)"
    r"|(?P<string>[eE]'(?:[^'\\]|\\.|'')*+'?|'[^']*+'?)"
    r"|(?P<body>(?P<tag>\$(?:[^\W\d]\w*+)?\$)(?P<inside>.*?)(?:(?P=tag)|\Z))"
    r"""|(?P<word>"[^"\n]+"|`[^`\n]+`|\w[\w$]*+)|(?P<mark>[^\s\w])""",
    re.DOTALL | re.MULTILINE,
)
CREATE = re.compile(
    r"create\s+(?:(?:or\s+(?:replace|alter)|temp(?:orary)?|unlogged|unique|materialized|recursive"
    r"|foreign|virtual|constraint|event|global|local)\s+)*"
    r"(?P<kind>table|view|type|domain|sequence|index|function|procedure|trigger|policy|aggregate)"
    rf"\s+(?:concurrently\s+)?(?:if\s+not\s+exists\s+)?(?!on\s)(?P<name>{QUALIFIED})",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Statement:
    comments: list[Token]
    """Those directly above it."""
    tokens: list[Token]


def statements_of(source: str) -> Iterator[Statement]:
    statement = Statement([], [])
    depth, previous_end = 0, 0
    for token in _TOKEN.finditer(source):
        comments, tokens = statement.comments, statement.tokens
        breaks = source.count("\n", previous_end, token.start()) if previous_end else 1
        previous_end = token.end()
        if not tokens and breaks > 1:
            comments.clear()
        if token.lastgroup == "comment":
            if not tokens and breaks:
                comments.append(token)
            continue
        depth = _depth_after(tokens, token[0].lower(), depth)
        tokens.append(token)
        if token[0] == ";" and not depth:
            yield statement
            statement = Statement([], [])
    if statement.tokens:
        yield statement


def inside_block(source: str, statement: Statement) -> Iterator[Statement]:
    """The CREATE, ALTER and DROP statements of a DO block, which may check what exists."""
    body = next((token for token in statement.tokens if token["body"]), None)
    if body is None or statement.tokens[0][0].lower() != "do":
        return
    tokens: list[Token] = []
    for token in _TOKEN.finditer(source, *body.span("inside")):
        if token.lastgroup != "comment" and (
            tokens or token[0].lower() in ("create", "alter", "drop")
        ):
            tokens.append(token)
        if tokens and token[0] == ";":
            yield Statement([], tokens)
            tokens = []


def _depth_after(tokens: list[Token], word: str, depth: int) -> int:
    """Semicolons between a routine's unquoted BEGIN and its END do not end the statement."""
    previous = tokens[-1][0].lower() if tokens else ""
    if word == "begin" and any(
        token[0].lower() in ("function", "procedure", "trigger") for token in tokens[:5]
    ):
        return depth + 1
    if previous == "end" and word in ("if", "loop", "while", "repeat"):
        return depth + 1 if tokens[0][0].lower() == "create" else depth
    if depth and word == "case" and previous != "end":
        return depth + 1
    return depth - 1 if depth and word == "end" else depth


def written(tokens: list[Token]) -> str:
    """The tokens as they were written, less the comments among them."""
    ends = [*(token.start() for token in tokens[:1]), *(token.end() for token in tokens)]
    return "".join(" " * (t.start() > end) + t[0] for t, end in zip(tokens, ends, strict=False))


def split_at_commas(tokens: list[Token]) -> list[list[Token]]:
    """At those outside brackets."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if token[0] == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return [item for item in items if item]


def parenthesised(tokens: list[Token]) -> list[Token]:
    """Those in the first pair of parentheses."""
    inside = list(dropwhile(lambda token: token[0] != "(", tokens))[1:]
    depth = 1
    for place, token in enumerate(inside):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return inside[:place]
    return inside


def name_parts(qualified: str) -> list[str]:
    return [part.strip('"`[]') for part in re.findall(NAME, qualified)]
