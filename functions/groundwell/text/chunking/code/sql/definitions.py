"""The outline of a SQL file."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from groundwell.text.chunking.code.comments import comment_text
from groundwell.text.chunking.code.outline import (
    LONGEST_NAME,
    LONGEST_SIGNATURE,
    Definition,
    Outline,
    condensed,
)
from groundwell.text.chunking.code.sql.changes import changes_of
from groundwell.text.chunking.code.sql.statements import (
    CREATE,
    Statement,
    Token,
    inside_block,
    name_parts,
    parenthesised,
    split_at_commas,
    statements_of,
    written,
)
from groundwell.text.chunking.lines import LineIndex

_WORD = re.compile(r"--[^\n]*|([^\W\d]\w+)")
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
# Where goose, sql-migrate, dbmate, Play and tern begin the part of a file that undoes the rest.
_UNDO = re.compile(
    r"^[# ]{0,8}--[-+! ]{0,8}(goose down|migrate[: ]down|downs? *$|create above / drop below)",
    re.IGNORECASE | re.MULTILINE,
)


def read_sql(source: str) -> Outline:
    outline = Outline()
    lines = LineIndex(source)
    undo = _UNDO.search(source)
    for statement in statements_of(source):
        definition = _definition(source, lines, statement)
        names = dict.fromkeys(_names(statement))
        if definition:
            names.pop(definition.name, None)
            outline.definitions.append(definition)
        (definition or outline).references.update(names)
        inner = list(inside_block(source, statement))
        outline.definitions.extend(filter(None, (_definition(source, lines, s) for s in inner)))
        if not undo or statement.tokens[0].start() < undo.start():
            for each in (statement, *inner):
                outline.schema_changes.extend(changes_of(each.tokens))
    header = re.match(r"\s*((?:--[^\n]*\n)++)", source)
    if header and not (outline.definitions and outline.definitions[0].comment_line == 1):
        outline.docstring = comment_text(header[1].splitlines())
    return outline


def _definition(source: str, lines: LineIndex, statement: Statement) -> Definition | None:
    tokens = statement.tokens
    start = tokens[0].start()
    match = CREATE.match(source, start)
    if match is None or len(match["name"]) > LONGEST_NAME:
        return None
    kind = match["kind"].lower()
    *schema, name = name_parts(match["name"])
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
        signature=condensed(written([t for t in tokens if t.end() <= end]), LONGEST_SIGNATURE),
        docstring=comment_text(comment[0] for comment in statement.comments),
        details={
            "firstLine": lines.line_of(start),
            "fields": _columns(rest) if kind in ("table", "type") else [],
            "exported": True,
        },
    )


def _header_end(tokens: list[Token]) -> int:
    depth = 0
    for token in tokens:
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth and (token[0].lower() in _BODY_STARTS or token[0] == ";"):
            return token.start()
    return tokens[-1].end()


def _columns(tokens: list[Token]) -> list[str]:
    """The items in the parentheses after the name, without table constraints."""
    tokens = list(dropwhile(lambda token: token[0].lower() in ("as", "enum"), tokens))
    if not tokens or tokens[0][0] != "(":
        return []
    items = split_at_commas(parenthesised(tokens))
    columns = (condensed(written(item), _LONGEST_FIELD) for item in items)
    return [column for column in columns if not _CONSTRAINTS.match(column)]


def _names(statement: Statement) -> Iterator[str]:
    for token in statement.tokens:
        for name in _WORD.findall(token["word"] or token["inside"] or ""):
            if name and len(name) <= LONGEST_NAME and name.lower() not in _KEYWORDS:
                yield name
