"""SQL, statement by statement. No tree-sitter grammar copes with procedural bodies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile

from groundwell.text.chunking.code.comments import comment_text
from groundwell.text.chunking.code.outline import (
    LONGEST_NAME,
    LONGEST_SIGNATURE,
    Definition,
    Outline,
    condensed,
)
from groundwell.text.chunking.lines import LineIndex

_NAME = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|[^\W\d][\w$]*+)"""
_TOKEN = re.compile(
    r"(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z)|^\\[^\n]*)"
    r"|(?P<string>[eE]'(?:[^'\\]|\\.|'')*+'?|'[^']*+'?)"
    r"|(?P<body>(?P<tag>\$(?:[^\W\d]\w*+)?\$)(?P<inside>.*?)(?:(?P=tag)|\Z))"
    r"""|(?P<word>"[^"\n]+"|`[^`\n]+`|\w[\w$]*+)|(?P<mark>[^\s\w])""",
    re.DOTALL | re.MULTILINE,
)
_WORD = re.compile(r"--[^\n]*|([^\W\d]\w+)")
_CREATE = re.compile(
    r"create\s+(?:(?:or\s+(?:replace|alter)|temp(?:orary)?|unlogged|unique|materialized|recursive"
    r"|foreign|virtual|constraint|event|global|local)\s+)*"
    r"(?P<kind>table|view|type|domain|sequence|index|function|procedure|trigger|policy|aggregate)"
    rf"\s+(?:concurrently\s+)?(?:if\s+not\s+exists\s+)?(?!on\s)(?P<name>{_NAME}(?:\.{_NAME})*)",
    re.IGNORECASE,
)
_ROUTINES = ("function", "procedure", "trigger", "policy", "aggregate", "index")
_BODY_STARTS = ("as", "begin", "return", "language", "using", "with")
_CONSTRAINTS = re.compile(r"(constraint|primary|foreign|unique|check|exclude|like)\b", re.I)
# Reserved words are not names that a statement uses.
_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        "all alter and as begin by case check constraint create declare default delete distinct "
        "drop else end exists false for foreign from function grant group if in index insert into "
        "is join language left limit loop not null on or order policy primary references replace "
        "return returns select set table then to trigger true union unique update using values "
        "view when where with",
    )
)
_LONGEST_FIELD = 160


@dataclass(frozen=True, slots=True)
class _Statement:
    comments: list[re.Match[str]]
    """Those directly above it."""
    tokens: list[re.Match[str]]


def read_sql(source: str) -> Outline:
    outline = Outline()
    lines = LineIndex(source)
    for statement in _statements(source):
        definition = _definition(source, lines, statement)
        names = dict.fromkeys(_names(statement))
        if definition:
            names.pop(definition.name, None)
            outline.definitions.append(definition)
        (definition or outline).references.update(names)
        inner = (_definition(source, lines, each) for each in _created_in_block(source, statement))
        outline.definitions.extend(filter(None, inner))
    header = re.match(r"\s*((?:--[^\n]*\n)++)", source)
    if header and not (outline.definitions and outline.definitions[0].comment_line == 1):
        outline.docstring = comment_text(header[1].splitlines())
    return outline


def _statements(source: str) -> Iterator[_Statement]:
    statement = _Statement([], [])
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
            statement = _Statement([], [])
    if statement.tokens:
        yield statement


def _created_in_block(source: str, statement: _Statement) -> Iterator[_Statement]:
    """The CREATE statements of a DO block, where migrations put what may exist already."""
    body = next((token for token in statement.tokens if token["body"]), None)
    if body is None or statement.tokens[0][0].lower() != "do":
        return
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(source, *body.span("inside")):
        if token.lastgroup != "comment" and (tokens or token[0].lower() == "create"):
            tokens.append(token)
        if tokens and token[0] == ";":
            yield _Statement([], tokens)
            tokens = []


def _depth_after(tokens: list[re.Match[str]], word: str, depth: int) -> int:
    """Semicolons between a routine's unquoted BEGIN and its END do not end the statement."""
    previous = tokens[-1][0].lower() if tokens else ""
    if word == "begin" and any(token[0].lower() in _ROUTINES[:3] for token in tokens[:5]):
        return depth + 1
    if previous == "end" and word in ("if", "loop", "while", "repeat"):
        return depth + 1 if tokens[0][0].lower() == "create" else depth
    if depth and word == "case" and previous != "end":
        return depth + 1
    return depth - 1 if depth and word == "end" else depth


def _definition(source: str, lines: LineIndex, statement: _Statement) -> Definition | None:
    tokens = statement.tokens
    start = tokens[0].start()
    match = _CREATE.match(source, start)
    if match is None or len(match["name"]) > LONGEST_NAME:
        return None
    kind = match["kind"].lower()
    *schema, name = (part.strip('"`[]') for part in re.findall(_NAME, match["name"]))
    rest = [token for token in tokens if token.start() >= match.end()]
    is_routine = kind in _ROUTINES
    end = _header_end(rest) if is_routine and rest else match.end()
    return Definition(
        entity_type="function" if is_routine else "class",
        kind=kind,
        name=name,
        scope=tuple(schema),
        comment_line=lines.line_of((statement.comments or tokens)[0].start()),
        line=lines.line_of(start),
        end_line=lines.line_of(tokens[-1].end() - 1),
        signature=condensed(_written([t for t in tokens if t.end() <= end]), LONGEST_SIGNATURE),
        docstring=comment_text(comment[0] for comment in statement.comments),
        details={
            "firstLine": lines.line_of(start),
            "fields": _columns(rest) if kind in ("table", "type") else [],
            "exported": True,
        },
    )


def _header_end(tokens: list[re.Match[str]]) -> int:
    depth = 0
    for token in tokens:
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth and (token[0].lower() in _BODY_STARTS or token[0] == ";"):
            return token.start()
    return tokens[-1].end()


def _columns(tokens: list[re.Match[str]]) -> list[str]:
    """The items in the parentheses after the name, without table constraints."""
    tokens = list(dropwhile(lambda token: token[0].lower() in ("as", "enum"), tokens))
    if not tokens or tokens[0][0] != "(":
        return []
    items: list[list[re.Match[str]]] = [[]]
    depth = 1
    for token in tokens[1:]:
        depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
        if not depth:
            break
        if token[0] == "," and depth == 1:
            items.append([])
        else:
            items[-1].append(token)
    columns = (condensed(_written(item), _LONGEST_FIELD) for item in items if item)
    return [column for column in columns if not _CONSTRAINTS.match(column)]


def _written(tokens: list[re.Match[str]]) -> str:
    """The tokens as they were written, less the comments among them."""
    ends = [0, *(token.end() for token in tokens)]
    return "".join(" " * (t.start() > end) + t[0] for t, end in zip(tokens, ends, strict=False))


def _names(statement: _Statement) -> Iterator[str]:
    for token in statement.tokens:
        for name in _WORD.findall(token["word"] or token["inside"] or ""):
            if name and len(name) <= LONGEST_NAME and name.lower() not in _KEYWORDS:
                yield name
