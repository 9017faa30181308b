import json

import pytest

from groundwell.errors import SkippedDocumentError
from groundwell.text.reading.reader import JsonContent
from tests.support.documents import block_at, paragraphs, read

GRID = [["Channel", "Fee"], ["Search", "5"]]


def text(words):
    return {"type": "text", "text": words}


def mirror(kind, *content, **attrs):
    return {"type": kind, "attrs": attrs, "content": list(content)}


def tree(kind, *children, **fields):
    return {"type": kind, "children": list(children), **fields}


def note(kind, content, **props):
    return {"id": "1", "type": kind, "props": props, "content": content, "children": []}


def table(node, row, cell):
    return node(
        "table", *(node(row, *(node(cell, node("p", text(c))) for c in cells)) for cells in GRID)
    )


EDITORS = {
    "prosemirror": mirror(
        "doc",
        mirror("heading", text("Plan"), level=2),
        mirror("paragraph", text("As"), text("k "), mirror("mention", id="7", label="Design")),
        mirror("bulletList", mirror("listItem", mirror("paragraph", text("Launch")))),
        table(mirror, "tableRow", "tableCell"),
    ),
    "lexical": {
        "root": tree(
            "root",
            tree("heading", text("Plan"), tag="h2"),
            tree("paragraph", text("Ask "), tree("link", text("Design"), url="/design")),
            tree("list", tree("listitem", text("Launch"))),
            table(tree, "tablerow", "tablecell"),
        )
    },
    "slate": [
        tree("heading-two", {"text": "Plan"}),
        tree("paragraph", {"text": "Ask "}, tree("tag", {"text": "Design"}), {"text": ""}),
        tree("bulleted-list", tree("list-item", {"text": "Launch"})),
        table(tree, "table-row", "table-cell"),
    ],
    "blocknote": [
        note("heading", [text("Plan")], level=2),
        note("paragraph", [text("Ask "), {"type": "link", "content": [text("Design")]}])
        | {"children": [note("bulletListItem", [text("Launch")])]},
        note("table", {"rows": [{"cells": [[text(c)] for c in cells]} for cells in GRID]}),
    ],
    "editorjs": {
        "time": 1,
        "blocks": [
            {"type": "header", "data": {"text": "Plan", "level": 2}},
            {"type": "paragraph", "data": {"text": "Ask&nbsp;<b>Design</b>"}},
            {"type": "list", "data": {"style": "unordered", "items": [{"content": "Launch"}]}},
            {"type": "table", "data": {"content": GRID}},
        ],
    },
    "quill": {
        "ops": [
            {"insert": "Plan"},
            {"insert": "\n", "attributes": {"header": 2}},
            {"insert": "Ask "},
            {"insert": {"mention": {"value": "Design"}}},
            {"insert": {"image": "data:image/png;base64,AAAA"}},
            {"insert": "\nLaunch"},
            {"insert": "\n", "attributes": {"list": "bullet"}},
        ]
    },
    "draftjs": {
        "entityMap": {},
        "blocks": [
            {"type": "header-two", "text": "Plan"},
            {"type": "unstyled", "text": "Ask Design"},
            {"type": "unordered-list-item", "text": "Launch"},
        ],
    },
}


@pytest.mark.parametrize("store", [JsonContent, json.dumps])
@pytest.mark.parametrize("editor", EDITORS)
def test_every_editor_gives_the_same_prose(editor, store):
    document = read(store(EDITORS[editor]))
    rows = [] if editor in {"quill", "draftjs"} else ["Channel | Fee", "Search | 5"]
    assert document.format == editor
    assert paragraphs(document) == ["Plan", "Ask Design", "- Launch", *rows]
    assert document.blocks[-1].headings == ("Plan",)
    assert document.blocks[-1].context == ("Channel | Fee" if rows else "")


def test_an_editors_document_is_found_inside_other_json():
    document = read(JsonContent({"status": "final", "body": EDITORS["prosemirror"]}))
    assert paragraphs(document)[:3] == ["status: final", "Plan", "Ask Design"]


def test_other_json_becomes_lines():
    value = {"goal": "grow\0th", "tags": ["a", 2], "none": None, "team": [{"lead": {"on": True}}]}
    assert read(JsonContent(value)).text == "goal: grow th\ntags: a, 2\n\nteam.lead.on: true"


@pytest.mark.parametrize(
    "value",
    [
        [{"name": "Kept", "children": []}],
        [{"insert": 5, "why": "Kept"}],
        {"type": "doc", "content": "Kept"},
        {"blocks": [{"type": "x", "data": {}}], "owner": "Kept"},
        {"type": "doc", "title": "Kept", "content": [{"page": "Kept"}]},
    ],
)
def test_json_that_only_resembles_an_editors_loses_nothing(value):
    assert read(JsonContent(value)).text.count("Kept") == json.dumps(value).count("Kept")


def test_a_json_string_is_read_as_the_text_that_it_holds():
    assert read(JsonContent("# Plan\nWords")).blocks[-1].headings == ("Plan",)


def test_json_lines_with_speakers():
    lines = '{"speaker": "Host", "text": "Hello"}\n{"speaker": "Guest", "text": "Thanks"}\n'
    assert block_at(read(lines), "Thanks").speaker == "Guest"


@pytest.mark.parametrize("value", [None, "", {}, [], mirror("doc", mirror("paragraph"))])
def test_json_without_words_is_skipped(value):
    with pytest.raises(SkippedDocumentError):
        read(JsonContent(value))


def test_broken_json_is_read_as_text_and_says_so():
    document = read('[{"goal": "grow"},]', "plan.json")
    assert (document.format, document.text) == ("text", '[{"goal": "grow"},]')
    assert "not valid JSON" in document.note
