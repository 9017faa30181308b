"""Rich-text editors' JSON. Each format is recognised by its shape."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from groundwell.text.reading.builder import Builder
from groundwell.text.reading.editor_trees import (
    add_nodes,
    children_of,
    fields_of,
    heading_level,
    with_marks,
)
from groundwell.text.reading.runs import join_runs, link, tick
from groundwell.text.reading.tables import add_table

_ROOT_KEYS = frozenset({"type", "root", "ops", "blocks"})
_QUILL_MARKERS = {"checked": tick(True), "unchecked": tick(False)}
# Editor.js fields that hold a setting, not words.
_SETTINGS = frozenset({"alignment", "style", "url", "embed", "service", "file", "image", "type"})


def add_editor_document(value: object, builder: Builder) -> str | None:
    """Add the value and name its editor, or return None if it is no editor's document."""
    fields = fields_of(value)
    if fields and _ROOT_KEYS.isdisjoint(fields):
        return None
    found: tuple[str, Callable[[list[Any], Builder], None], Any] | None = None
    if fields.get("type") == "doc" and fields.keys() <= {"type", "content", "attrs", "version"}:
        found = "prosemirror", add_nodes, fields.get("content", [])
    elif fields_of(fields.get("root")).get("type") == "root":
        found = "lexical", add_nodes, fields["root"].get("children")
    elif _is_delta(operations := fields.get("ops", value)):
        found = "quill", _add_quill, operations
    elif "entityMap" in fields and _all_have(fields.get("blocks"), "text"):
        found = "draftjs", partial(_add_draft, fields_of(fields["entityMap"])), fields["blocks"]
    elif _is_editorjs(fields):
        found = "editorjs", _add_editorjs, fields["blocks"]
    elif _all_have(value, "type", "props", "children"):
        found = "blocknote", add_nodes, value
    elif _all_have(value, "children") and all(map(_ends_in_text, children_of(value))):
        found = "slate", add_nodes, value
    if found is None or not isinstance(found[2], list):
        return None
    name, add, items = found
    add(items, builder)
    return name


def _all_have(items: object, *keys: str) -> bool:
    listed = children_of(items)
    return bool(listed) and all(key in fields_of(item) for item in listed for key in keys)


def _is_delta(operations: object) -> bool:
    return _all_have(operations, "insert") and all(
        operation.keys() <= {"insert", "attributes"} for operation in children_of(operations)
    )


def _is_editorjs(fields: dict[str, Any]) -> bool:
    blocks = fields.get("blocks")
    known = fields.keys() <= {"time", "blocks", "version"}
    return known and (blocks == [] or _all_have(blocks, "type", "data"))


def _ends_in_text(node: object) -> bool:
    """Tells a Slate document, whose leaves are all text, from any other tree."""
    children = children_of(fields_of(node).get("children"))
    return all(map(_ends_in_text, children)) if children else "text" in fields_of(node)


def _add_quill(operations: list[Any], builder: Builder) -> None:
    """Add a Quill delta. There, a line's format is an attribute of the newline that ends it."""
    line: list[str] = []
    for operation in operations:
        inserted = operation["insert"]
        if not isinstance(inserted, str):
            embed = fields_of(inserted)
            inserted = str(fields_of(embed.get("mention")).get("value") or embed.get("formula", ""))
        attributes = fields_of(operation.get("attributes"))
        marks = [key if value is True else value for key, value in attributes.items()]
        *ended, rest = (with_marks(part, marks) for part in inserted.split("\n"))
        marker = _QUILL_MARKERS.get(str(attributes["list"]), "- ") if "list" in attributes else ""
        for part in ended:
            _add_line(join_runs([*line, part]), attributes.get("header"), marker, builder)
            line = []
        line += [rest, link(attributes.get("link"))]
    builder.paragraph(join_runs(line))


def _add_draft(entities: dict[str, Any], blocks: list[Any], builder: Builder) -> None:
    for block in blocks:
        marks: list[list[object]] = [[] for _ in str(block["text"])]
        for style in map(fields_of, children_of(block.get("inlineStyleRanges"))):
            start = style.get("offset", 0)
            for own in marks[start : start + style.get("length", 0)]:
                own.append(style.get("style"))
        text = str(block["text"])
        runs = list(map(with_marks, text, marks)) if any(marks) else list(text)
        ranges = map(fields_of, children_of(block.get("entityRanges")))
        ends = {each.get("offset", 0) + each.get("length", 0): each.get("key") for each in ranges}
        for end in sorted(ends, reverse=True):
            data = fields_of(fields_of(entities.get(str(ends[end]))).get("data"))
            runs.insert(end, link(data.get("url") or data.get("href")))
        marker = "- " if str(block.get("type")).endswith("list-item") else ""
        _add_line(join_runs(runs), heading_level(block), marker, builder)


def _add_line(text: str, level: object, marker: str, builder: Builder) -> None:
    if isinstance(level, int):
        builder.heading(level, text)
    elif text.strip():
        builder.paragraph(marker + text)


def _add_editorjs(blocks: list[Any], builder: Builder) -> None:
    for block in blocks:
        data = fields_of(block["data"])
        if block["type"] == "header":
            builder.heading(
                heading_level({"type": "heading", **data}) or 1, _words(data.get("text"))
            )
        elif block["type"] == "table":
            rows = children_of(data.get("content"))
            add_table(builder, ([_words(cell) for cell in children_of(row)] for row in rows))
        elif block["type"] == "code":
            builder.paragraph(str(data.get("code", "")))
        else:
            is_checklist = "checklist" in (block["type"], data.get("style"))
            for item in children_of(data.get("items")) if is_checklist else [data]:
                fields = fields_of(item) | fields_of(fields_of(item).get("meta"))
                marker = tick(fields.get("checked")) if is_checklist else "- " * ("items" in data)
                for text in _strings(item):
                    _add_line(_words(text), None, marker, builder)


def _strings(value: object) -> Iterator[str]:
    """Yield every string in an Editor.js block that is not a setting, since each plugin has its own
    fields.
    """
    if isinstance(value, str):
        yield value
    fields = fields_of(value)
    # Read the fields in a fixed order, because jsonb does not keep the order of keys.
    order = {"title": 0, "text": 1, "content": 1, "items": 3}
    for key in sorted(fields.keys() - _SETTINGS, key=lambda key: (order.get(key, 2), key)):
        if not key.endswith("Type"):
            yield from _strings(fields[key])
    for item in children_of(value):
        yield from _strings(item)


def _words(markup: object) -> str:
    from groundwell.text.reading.html import html_words

    text = "" if markup is None else str(markup)
    return html_words(text) if re.search("[<&]", text) else text
