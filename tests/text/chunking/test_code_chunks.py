"""How files of a repository are cut."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwell.errors import SkippedDocumentError
from groundwell.text.chunking.code import chunk_code
from groundwell.text.chunking.code.cuts import LARGEST_CHUNK
from groundwell.text.chunking.lines import LineIndex
from groundwell.text.reading.encodings import decode_text
from tests.support.code_samples import SAMPLES

CART = SAMPLES["shop/cart.py"]


def assert_tiles(document):
    text, chunks, lines = document.text, document.chunks, LineIndex(document.text)
    assert (chunks[0].start, chunks[-1].end) == (0, len(text))
    assert all(left.end == right.start for left, right in pairwise(chunks))
    for chunk in chunks:
        assert 0 < chunk.end - chunk.start <= LARGEST_CHUNK
        assert chunk.start_line == lines.line_of(chunk.start)
        assert chunk.end_line == lines.line_of(chunk.end - 1)
        assert text[chunk.end - 1 : chunk.end + 1] != "\r\n"
    for entity in document.entities:
        assert 1 <= entity.line_number <= entity.end_line <= len(lines)


def texts(document):
    return [document.text[chunk.start : chunk.end] for chunk in document.chunks]


def names(document):
    return [entity.name for entity in document.entities[1:]]


def function(name, statements, indent=""):
    body = "".join(f"{indent}    total_{n} = {name}_step({n}, rate)\n" for n in range(statements))
    return f"{indent}# About {name}.\n{indent}@traced\n{indent}def {name}(rate):\n{body}\n"


FRAGMENTS = st.sampled_from(
    [
        *(line for sample in SAMPLES.values() for line in sample.splitlines(keepends=True)),
        *("\r\n", "\r", "\ufeff", "\f", "\u2028", "予算😀", "x" * 2500, "word " * 500, "\n" * 2100),
        *("create table t (a int);", "$$", "<script>", "</script>", function("f", 70)),
    ]
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    path=st.sampled_from([*SAMPLES, "a.sql", "a.vue", "a.md", "a.txt", "a.yaml", "a.ipynb", ""]),
    parts=st.lists(FRAGMENTS, max_size=40),
)
def test_chunks_tile_any_text_within_the_cap(path, parts):
    text = "start\n" + "".join(parts)
    document = chunk_code(path, text)
    assert document.text == text
    assert_tiles(document)


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_that_is_cut_short_anywhere_is_still_indexed(path):
    sample = SAMPLES[path]
    for length in range(1, len(sample), 23):
        assert_tiles(chunk_code(path, sample[:length]))


def test_chunks_begin_at_a_definitions_comment_and_keep_it_whole():
    definitions = [function(f"job_{n}", size) for n, size in enumerate([20, 45, 25, 30])]
    document = chunk_code("jobs.py", "".join(definitions))
    assert texts(document) == definitions
    assert [chunk.heading for chunk in document.chunks] == ["job_0", "job_1", "job_2", "job_3"]


def test_a_chunk_inside_a_definition_is_headed_and_found_by_it():
    text = "class Job:\n" + function("start", 20, "    ") + function("run", 200, "    ")
    first, second, *_, last = chunk_code("app/jobs.py", text).chunks
    assert (first.heading, first.context) == ("Job", "app/jobs.py")
    assert (second.heading, second.context) == ("Job.run", "app/jobs.py")
    assert (last.heading, last.context) == ("Job.run", "app/jobs.py")
    assert (first.keywords, second.keywords, last.keywords) == ("", "Job", "Job.run")


def test_markdown_is_cut_at_sections():
    text = "# Guide\n\nWelcome.\n\n## Install\n\n```sh\n# not a heading\n```\n"
    document = chunk_code("docs/guide.md", text)
    assert [chunk.heading for chunk in document.chunks] == ["Guide", "Guide > Install"]
    assert (document.language, document.role, document.entities) == ("markdown", "docs", ())


LONG_FILES = {
    "small.py": "".join(f"def get_{n}():\n    return {n}\n\n\n" for n in range(250)),
    "mixed.py": "".join(function(f"job_{n}", 2 + n * n % 90) for n in range(26)),
    "values.ini": "".join(f"key_{n} = {n**5}\n" for n in range(1000)),
}


@pytest.mark.parametrize("path", LONG_FILES)
def test_a_one_line_edit_changes_at_most_two_chunks(path):
    def embedded(lines):
        document = chunk_code(path, "".join(lines))
        return {(c.context, text) for c, text in zip(document.chunks, texts(document), strict=True)}

    lines = LONG_FILES[path].splitlines(keepends=True)
    assert len(lines) >= 1000
    before = embedded(lines)
    for at in random.Random(0).sample(range(len(lines)), 6):
        line = lines[at]
        longer = line[:-1] + "  # A remark that changes the length.\n"
        added = line[: len(line) - len(line.lstrip(" "))] + "# One more line.\n"
        for replacement in ([longer], [added, line]):
            assert 1 <= len(embedded(lines[:at] + replacement + lines[at + 1 :]) - before) <= 2


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize("variant", ["crlf", "cr", "mark", "utf-16"])
def test_line_ends_and_byte_order_marks_do_not_change_entities(path, variant):
    clean = SAMPLES[path]
    text = {
        "crlf": clean.replace("\n", "\r\n"),
        "cr": clean.replace("\n", "\r"),
        "mark": "\ufeff" + clean,
        "utf-16": decode_text(clean.encode("utf-16")),
    }[variant]
    document = chunk_code(path, text)
    assert (document.text, document.note) == (text, None)
    assert document.entities == chunk_code(path, clean).entities


def test_offsets_count_code_points():
    first, second = "# 😀予算\n" * 40 + function("größe", 20), function("日本", 20)
    document = chunk_code("a.py", first + second)
    assert texts(document) == [first, second]
    assert names(document) == ["größe", "日本"]


def test_a_syntax_error_is_noted_and_the_other_definitions_are_kept():
    document = chunk_code("a.py", "def good():\n    pass\n\nx = = 1\n\ndef later():\n    pass\n")
    assert names(document) == ["good", "later"]
    assert "syntax error" in document.note
    assert "line 4" in document.note


@pytest.mark.parametrize(
    ("path", "text", "note"),
    [
        ("a.py", "def f():\n  x = 1\n" + "  # c\n" * 40_000 + "  y = 2\n", "took too long"),
        ("a.py", "".join(" " * n + "if x:\n" for n in range(700)) + " " * 700 + "'a'", "crashed"),
    ],
    ids=["stall", "crash"],
)
def test_a_file_that_defeats_the_parser_gets_windows_and_harms_no_other(path, text, note):
    document = chunk_code(path, text)
    assert_tiles(document)
    assert note in document.note
    assert "Cart" in names(chunk_code("cart.py", CART))


def test_a_parser_process_that_was_killed_is_replaced():
    expected = chunk_code("cart.py", CART)
    parsers = [c for c in psutil.Process().children() if "text.child" in " ".join(c.cmdline())]
    assert parsers
    for parser in parsers:
        parser.kill()
    psutil.wait_procs(parsers, timeout=10)
    assert chunk_code("cart.py", CART) == expected


@pytest.mark.parametrize(
    "text",
    ["function f() {\n" * 1500 + "}\n" * 1500, "function f() {}\nx = " + "[\n" * 9000 + "]" * 9000],
    ids=["definitions", "brackets"],
)
def test_deep_nesting_is_read(text):
    document = chunk_code("a.js", text)
    assert_tiles(document)
    assert (names(document)[0], document.note) == ("f", None)


@pytest.mark.parametrize("path", ["a.py", "a.json", "a.sql", "a.md"])
@pytest.mark.parametrize("unit", ["a", "word, ", "語"])
def test_a_200_kb_line_is_cut_within_the_cap(path, unit):
    assert_tiles(chunk_code(path, f"'{unit * (200_000 // len(unit.encode()))}'"))


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.py", "", "empty"),
        ("a.md", "\ufeff \r\n\t", "empty"),
        ("a.ipynb", '{"cells": []}', "empty"),
        ("app.js", "/*! v1 */\n" + "var a=1;" * 25_000, "minified"),
    ],
    ids=["nothing", "white space", "notebook", "minified"],
)
def test_a_file_with_nothing_to_read_is_skipped_with_the_reason(path, text, reason):
    with pytest.raises(SkippedDocumentError, match=reason):
        chunk_code(path, text)


def test_a_notebook_is_its_cells_without_their_outputs():
    cells = [
        {"cell_type": "markdown", "source": ["# Sales\n", "By month."]},
        {"cell_type": "code", "source": "%time\ndef load(): ...", "outputs": [{"text": "4711"}]},
    ]
    document = chunk_code("sales.ipynb", json.dumps({"cells": cells}))
    assert document.text == (
        "# %% [markdown]\n# # Sales\n# By month.\n\n# %%\n# %time\ndef load(): ...\n"
    )
    assert (document.language, document.note) == ("python", None)
    assert [(e.name, e.line_number) for e in document.entities[1:]] == [("load", 7)]


@pytest.mark.parametrize("text", ["{", "[]", '{"cells": [1]}', '{"cells": [{"source": 1}]}'])
def test_a_broken_notebook_is_searchable_as_it_is(text):
    document = chunk_code("a.ipynb", text)
    assert document.text == text
    assert "not a valid notebook" in document.note


def test_threads_get_the_same_results():
    expected = [chunk_code(*sample) for sample in SAMPLES.items()]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(chunk_code, [*SAMPLES] * 3, [*SAMPLES.values()] * 3)) == expected * 3


@pytest.mark.parametrize(
    ("path", "text", "language", "role"),
    [
        ("src/App.TSX", "x", "typescript", "source"),
        ("bin/deploy", "#!/usr/bin/env python3\n", "python", "source"),
        ("app/docs/page.tsx", "x", "typescript", "source"),
        ("web/test/client.py", "x", "python", "source"),
        ("src/latest.go", "x", "go", "source"),
        ("gen.py", 'HEADER = "Generated code. Do not edit."', "python", "source"),
        ("tests/helpers.py", "x", "python", "test"),
        ("test/cart.js", "x", "javascript", "test"),
        ("src/cart.spec.ts", "x", "typescript", "test"),
        ("cart_test.go", "x", "go", "test"),
        ("CartTest.java", "x", "java", "test"),
        ("cart.go", "// Code generated by a tool. DO NOT EDIT.\n", "go", "generated"),
        ("Api.java", 'package a;\n@javax.Generated("x")\nclass Api {}', "java", "generated"),
        (
            "db.ts",
            "export type Database = {\n  public: { Tables: {} } }",
            "typescript",
            "generated",
        ),
        ("art.py", "class GeneratedImage:\n    url: str\n", "python", "source"),
        ("Pet.java", "@GeneratedValue int id;\n" * 20, "java", "source"),
        ("db/schema.rb", "# This file is auto-generated from the database.\n", "ruby", "source"),
        ("cart_pb2.py", "x", "python", "generated"),
        ("0002_cart.py", "# Generated by Django 5.2 on 2026-01-05\n", "python", "generated"),
        ("shop/tests_e2e/helpers.py", "x", "python", "test"),
        ("lib/vendor/tests/a.rb", "x", "ruby", "vendored"),
        ("README", "x", "text", "docs"),
        ("docs/conf.py", "x", "python", "docs"),
        ("vite.config.ts", "x", "typescript", "config"),
        ("Dockerfile", "x", "dockerfile", "config"),
        ("data.unknown", "x", None, "source"),
    ],
)
def test_language_and_role(path, text, language, role):
    document = chunk_code(path, text)
    assert (document.language, document.role) == (language, role)


@pytest.mark.parametrize(
    ("path", "text", "heading"),
    [
        (
            "a.py",
            "import os\r\nfrom shop import (\r\n    cart,\r\n)\r\n\r\nLIMIT = 3\r\n",
            "(imports)",
        ),
        ("a.ts", "import { a } from './a'\nconst b = require('./b')\n", "(imports)"),
        ("a.go", "package a\n\nimport (\n" + '\t"fmt"\n' * 8 + ")\n", "(imports)"),
        ("a.py", '"""Limits.\n\nWhat each plan allows.\n"""\nimport os\nLIMIT = 3\n', None),
        ("a.ts", "export { a } from './a'\nexport * from './b'\n", None),
        ("a.py", "def load():\n    import json\n    import os\n", "load"),
    ],
)
def test_a_chunk_that_is_mostly_imports_is_headed_so(path, text, heading):
    assert [chunk.heading for chunk in chunk_code(path, text).chunks] == [heading]
