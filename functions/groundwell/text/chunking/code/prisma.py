"""Prisma's schema files. Their blocks do not nest, and each field takes one line."""

import re

from groundwell.text.chunking.code.comments import comment_text
from groundwell.text.chunking.code.outline import Definition, Outline, condensed

_OPENING = re.compile(r"\s*(model|view|type|enum)\s+(\w{1,200})\s*\{")
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//.*')
_LONGEST_FIELD = 160


def read_prisma(source: str) -> Outline:
    outline = Outline()
    comments: list[str] = []
    block: Definition | None = None
    for number, line in enumerate(source.split("\n"), 1):
        code = _COMMENT.sub(r"\1", line).strip()
        if opening := _OPENING.match(code):
            block = _definition(opening[1], opening[2], number, comments)
            outline.definitions.append(block)
            code = code[opening.end() :].strip()
        if block:
            block.end_line = number
            if field := re.match(r"\w+(?:\s+(\w+))?", code):
                block.details["fields"].append(condensed(code.removesuffix("}"), _LONGEST_FIELD))
                block.references.update(dict.fromkeys(filter(None, [field[1]])))
            elif code.startswith("@@"):
                block.details["decorators"].append(condensed(code, _LONGEST_FIELD))
            if code.endswith("}"):
                block = None
        comments = [*comments[-50:], line] if line.lstrip().startswith("//") else []
    return outline


def _definition(kind: str, name: str, line: int, comments: list[str]) -> Definition:
    return Definition(
        entity_type="class",
        kind=kind,
        name=name,
        scope=(),
        comment_line=line - len(comments),
        line=line,
        end_line=line,
        signature=f"{kind} {name}",
        docstring=comment_text(comments),
        details={"firstLine": line, "exported": True, "fields": [], "decorators": []},
    )
