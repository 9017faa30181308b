"""The node trees of ProseMirror (and Tiptap), Lexical, Slate (and Plate) and BlockNote.

They differ in names more than in shape, and apps add node types of their own. So a node is judged
by what it holds, and an unknown one still gives up its text.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.runs import join_runs, link, styled, tick
from groundwell.text.reading.tables import add_table, spread_spans

_LEVEL_WORDS = ("one", "two", "three", "four", "five", "six")
_HEADING = re.compile(rf"(?:h|heading|header)(\d|{'|'.join(_LEVEL_WORDS)})|heading")
_BREAKS = frozenset({"hardbreak", "linebreak"})
_LINKS = frozenset({"a", "link", "autolink"})
_INLINE = frozenset({"mention", "emoji", "mark", *_LINKS, *_BREAKS})
_LEXICAL_FORMATS = {4: "strikethrough", 64: "superscript"}
_LABELS = (
    "label",
    "text",
    "name",
    "user",
    "value",
    "character",
    "caption",
    "alt",
    "altText",
    "latex",
    "equation",
    "texExpression",
)


def fields_of(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def children_of(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def heading_level(node: dict[str, Any]) -> int | None:
    heading = _HEADING.fullmatch(_kind(node))
    if not heading:
        return None
    level = str(heading[1] or _attributes(node).get("level") or node.get("tag")).removeprefix("h")
    if level in _LEVEL_WORDS:
        return _LEVEL_WORDS.index(level) + 1
    return int(level[0]) if level.isdecimal() else 1


def add_nodes(nodes: list[Any], builder: Builder, marker: str = "") -> None:
    """Add nodes, joining neighbouring inline ones into a paragraph.

    `marker` goes before the first.
    """
    run: list[str] = []
    # If the list ends in a text node, treat every node as inline: Slate surrounds inline nodes of
    # any type with text.
    beside_text = any("text" in fields_of(node) for node in nodes[-1:])
    for node in [*nodes, None]:
        if node is not None and (beside_text or _is_inline(node)):
            run += _runs(node)
            continue
        if text := join_runs(run).strip():
            builder.paragraph(marker + text)
            marker = ""
        run.clear()
        if node is not None:
            _add_block(fields_of(node), builder, marker)
            marker = ""


def _add_block(node: dict[str, Any], builder: Builder, marker: str) -> None:
    kind = _kind(node)
    # BlockNote keeps a block's own words in `content` and the blocks below it in `children`.
    own, below = (_content(node), node.get("children")) if "props" in node else (_parts(node), [])
    if (level := heading_level(node)) is not None:
        builder.heading(level, _text(own))
    elif kind == "table":
        add_table(builder, spread_spans(_rows(node)))
    elif own:
        is_item = kind == "li" or kind.endswith(("listitem", "taskitem"))
        checked = _attributes(node).get("checked")
        marker = tick(checked) if isinstance(checked, bool) else "- " if is_item else marker
        add_nodes(own, builder, marker)
    else:
        builder.paragraph(_label(node))
    add_nodes(children_of(below), builder)


def _rows(table: dict[str, Any]) -> Iterator[list[tuple[str, int, int]]]:
    for row in children_of(fields_of(table.get("content")).get("rows")) or _parts(table):
        cells = children_of(fields_of(row).get("cells")) or _parts(fields_of(row))
        if any(_kind(fields_of(cell)) in {"tr", "tablerow"} for cell in cells):
            yield from _rows(row)
        else:
            yield [(_text(cell), _span(cell, "row"), _span(cell, "col")) for cell in cells]


def _span(cell: object, direction: str) -> int:
    attributes = _attributes(fields_of(cell))
    span = attributes.get(f"{direction}span") or attributes.get(f"{direction}Span")
    return span if isinstance(span, int) else 1


def with_marks(text: str, marks: Iterable[object]) -> str:
    """A run for `join_runs`, given the names that an editor has for its formatting."""
    names = " ".join(map(str, marks)).lower().split()
    raised = not {"superscript", "super", "sup"}.isdisjoint(names)
    return styled(text, raised=raised, struck=any(name.startswith("strike") for name in names))


def _marks(leaf: dict[str, Any]) -> Iterator[object]:
    yield from (fields_of(mark).get("type") for mark in children_of(leaf.get("marks")))
    yield from (key for key, on in (leaf | fields_of(leaf.get("styles"))).items() if on is True)
    if isinstance(bits := leaf.get("format"), int):
        yield from (name for bit, name in _LEXICAL_FORMATS.items() if bits & bit)


def _runs(node: object) -> list[str]:
    """A node's text and, if it is a link or is marked as one, the address."""
    fields = fields_of(node)
    marked = [fields, *map(fields_of, children_of(fields.get("marks")))]
    links = (_attributes(each) for each in marked if _kind(each) in _LINKS)
    return [_text(node), *(link(each.get("href") or each.get("url")) for each in links)]


def _text(node: object) -> str:
    if isinstance(node, str):
        return node
    if isinstance(node, list):
        return join_runs(run for each in node for run in _runs(each))
    fields = fields_of(node)
    if isinstance(fields.get("text"), str):
        return with_marks(fields["text"], _marks(fields))
    if _kind(fields) in _BREAKS:
        return "\n"
    text = _text(_parts(fields)) or _label(fields)
    return text if _is_inline(fields) else text + " "


def _is_inline(node: object) -> bool:
    fields = fields_of(node)
    return not isinstance(node, dict) or "text" in fields or _kind(fields) in _INLINE


def _kind(node: dict[str, Any]) -> str:
    return re.sub("[-_]", "", str(node.get("type", "")).lower())


def _attributes(node: dict[str, Any]) -> dict[str, Any]:
    return node | fields_of(node.get("attrs")) | fields_of(node.get("props"))


def _content(node: dict[str, Any]) -> list[Any]:
    content = node.get("content")
    return [content] if isinstance(content, str) else children_of(content)


def _parts(node: dict[str, Any]) -> list[Any]:
    return _content(node) or children_of(node.get("children"))


def _label(node: dict[str, Any]) -> str:
    """The text that a node without children shows, such as a mention's name or a caption."""
    values = map(_attributes(node).get, _LABELS)
    return next((value for value in values if value and isinstance(value, str)), "")
