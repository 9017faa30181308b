"""Documentation: docstrings, and the comments above a definition or at the top of a file."""

import inspect
import re
from collections.abc import Iterable

from groundwell.text.chunking.code.outline import LONGEST_DOCSTRING
from groundwell.text.chunking.code.syntax import Syntax
from groundwell.text.labels import shorten

_MARKS = re.compile(r"^[ \t]*+(?:/\*[*!]*+|//[/!]*+|\*++(?!/)|#++|--++) ?|\*+/\s*\Z", re.MULTILINE)
_XML_TAGS = re.compile(r"</?(?:summary|remarks|para)>")
_QUOTES = re.compile(r"""\A[a-zA-Z]*("{3}|'{3}|"|')(.*?)(?:\1)?\Z""", re.DOTALL)
# Comments that address a tool or a lawyer say nothing about the code.
_DIRECTIVE = re.compile(
    r"\W*(#!|-\*-|%%|eslint|prettier|@ts-|noqa|type:|pylint|ruff:|mypy:|go:|\+build|shellcheck"
    r"|frozen_string_literal|<reference|#?(end)?region\b)"
)
_LICENCE = re.compile(r"copyright\b|SPDX-License|licensed (under|to)|\blicense\b", re.IGNORECASE)
_PREAMBLE = ("php_tag", "hash_bang_line", "shebang", "shebang_line")


def comment_text(comments: Iterable[str]) -> str:
    lines = [_MARKS.sub("", comment.rstrip()) for comment in comments if is_prose(comment)]
    text = inspect.cleandoc(_XML_TAGS.sub("", "\n".join(lines))).strip("\n -=")
    return shorten(text, LONGEST_DOCSTRING)


def is_prose(comment: str) -> bool:
    return not _DIRECTIVE.match(comment[:80])


def docstring_of(body: Syntax | None) -> str:
    """The string that opens a Python module, class or function."""
    statement = next(iter(body.operands()), None) if body else None
    if statement is None or statement.type != "expression_statement":
        return ""
    string = statement.children()[0]
    match = _QUOTES.match(string.text) if string.type == "string" else None
    return shorten(inspect.cleandoc(match[2]).strip(), LONGEST_DOCSTRING) if match else ""


def file_comment(root: Syntax, first_definition_line: int | None) -> str:
    """The first run of comments in a file that is neither a licence nor about a definition."""
    runs: list[list[Syntax]] = []
    for node in root.children():
        if node.type in _PREAMBLE:
            continue
        if not node.is_comment or node.line == first_definition_line:
            break
        if not runs or node.line > runs[-1][-1].end_line + 1:
            runs.append([])
        runs[-1].append(node)
    texts = (comment_text(comment.text for comment in run) for run in runs)
    return next((text for text in texts if text and not _LICENCE.search(text)), "")
