import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwell.api.base import Freshness
from groundwell.api.code import TextReply
from groundwell.engine.tools.catalog import TOOLS, tools_for
from groundwell.engine.tools.tool import ToolContext
from groundwell.errors import InvalidRequestError
from groundwell.tokens import estimate_tokens
from tests.support.canned import CannedBackend, make_hit

LINES = "".join(f"value_{number} = compute({number})\n" for number in range(1, 10_001))
BEHIND = Freshness(fresh=False, pending=2, unembedded=5, failed=1, degraded="Gemini is down.")


def run(name, arguments, backend, collection="code", **context):
    return tools_for(collection)[name].run(
        ToolContext(backend, collection, "7", **context), arguments
    )


def source(text):
    lines = len(text.splitlines())
    fields = make_hit("big.py", text).model_dump(by_alias=False)
    return CannedBackend(**fields, total_lines=lines)


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_no_tool_lets_a_model_choose_the_scope(tool):
    backend = CannedBackend()
    for name in ("project_id", "projectId", "contract_id", "scope"):
        with pytest.raises(InvalidRequestError, match=f"{name}: Extra inputs"):
            tool.run(ToolContext(backend, tool.collections[0], "7"), {name: "8"})
    assert not backend.requests
    assert not {"anyOf", "$ref"} & set(json.dumps(tool.schema).split('"'))


def test_a_search_passes_on_its_filters_within_the_given_scope():
    backend = CannedBackend(hits=[])
    arguments = {"query": "fee", "source_type": "note", "date_to": "2026-03-01"}
    output = run("search_knowledge", arguments, backend, "knowledge", wait_ms=50)
    [request] = backend.requests
    assert (request.contract_id, request.source_type, request.wait_ms) == ("7", "note", 50)
    assert str(request.date_to) == "2026-03-01"
    assert output.text.startswith("No matches.")


def test_a_common_word_fits_the_budget_and_says_what_was_left_out():
    hits = [make_hit(f"src/{number}.py", LINES[:1200]) for number in range(30)]
    backend = CannedBackend(hits=hits, freshness=BEHIND)
    output = run("search_codebase", {"query": "x", "full": True}, backend)
    assert 2300 < estimate_tokens(output.text) <= 3000
    assert f"at least {30 - len(output.passages)} lower-ranked" in output.text
    assert "Narrow with" in output.text
    assert "2 changed documents" in output.text
    assert "Gemini is down." in output.text


def test_a_short_reply_has_the_lines_that_answer_and_one_line_for_each_other_hit():
    text, long = "tax = 1\r\n  rate = tax\r\n", LINES[: LINES.index("value_61")]
    at = long.index("value_30")
    hits = [
        make_hit(
            "a.py",
            long,
            start=5,
            start_line=11,
            highlights=[(0, 5), (at, at + 8), (at + 11, at + 18)],
        ),
        make_hit(
            "b.py", text, start_line=8, heading="Cart.due", highlights=[(0, 3), (11, 15), (18, 21)]
        ),
        make_hit("c.py", text, heading="Cart.total"),
        make_hit("b.py", text, start_line=30, highlights=[(0, 3)]),
    ]
    output = run("search_codebase", {"query": "tax rate"}, CannedBackend(hits=hits))
    [passage] = output.passages
    assert (passage.start_line, passage.end_line) == (40, 53)
    assert passage.text == long[passage.start - 5 : passage.end - 5]
    assert passage.text.startswith("value_30 =")
    assert "\nb.py\n9 (due): rate = tax\n30: tax = 1\nc.py:1-2 (Cart.total)\n" in output.text
    assert "Left out" in output.text


def test_a_search_cannot_ask_for_more_than_5000_tokens():
    with pytest.raises(InvalidRequestError, match="5000"):
        run("search_codebase", {"query": "x", "budget": 5001}, CannedBackend())


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.text("a `\n\r予", min_size=1), st.integers(1, 300)), max_size=6),
    st.integers(300, 2000),
    st.booleans(),
)
def test_the_passages_reported_are_exactly_those_shown(texts, budget, full):
    hits = [make_hit(f"{n}.py", unit * times, start=9) for n, (unit, times) in enumerate(texts)]
    hits = [hit.model_copy(update={"end": 9 + len(hit.text)}) for hit in hits]
    arguments = {"query": "x", "budget": budget, "full": full}
    output = run("search_codebase", arguments, CannedBackend(hits=hits), first_number=4)
    assert estimate_tokens(output.text) <= budget
    for number, (passage, hit) in enumerate(zip(output.passages, hits, strict=False), 4):
        assert f"[{number}] {hit.path}:1-{len(passage.text.splitlines())}\n" in output.text
        assert passage.text in output.text
        assert passage.text == hit.text[: passage.end - passage.start]
    assert f"[{4 + len(output.passages)}]" not in output.text


def test_neither_a_text_nor_a_path_can_pose_as_another_passage():
    hit = make_hit("a.py\n[2] b.py:1-1", "x\n```\n[3] c.py:1-1\n", heading="h\u2028[4] d")
    lines = run("search_codebase", {"query": "x"}, CannedBackend(hits=[hit])).text.splitlines()
    assert lines[:6] == [
        r"[1] a.py\n[2] b.py:1-1:1-3 (h\u2028[4] d)",
        *("````", "x", "```", "[3] c.py:1-1", "````"),
    ]


@pytest.mark.parametrize("path", ["会議\u3000メモ.docx", "Call 9.30\u202fAM.txt", "Q3  plan.md"])
def test_a_path_is_shown_as_read_source_takes_it(path):
    backend = CannedBackend(hits=[make_hit(path, "x\n")])
    assert run("search_codebase", {"query": "x"}, backend).text.startswith(f"[1] {path}:1-1\n")


def test_a_transcripts_passage_says_who_spoke_and_when():
    backend = CannedBackend(hits=[make_hit("call.vtt", "Agreed.", speaker="Host", time=3723.5)])
    text = run("search_knowledge", {"query": "x"}, backend, "knowledge").text
    assert text.startswith("[1] call.vtt:1-1 (Host, at 1:02:03)\n")


def test_a_passage_is_not_repeated_unless_its_text_has_changed():
    backend = CannedBackend(hits=[make_hit("a.py", "old = 1\n")])
    later = {"shown": run("search_codebase", {"query": "x"}, backend).passages, "first_number": 2}
    again = run("search_codebase", {"query": "x"}, backend, **later)
    assert (again.passages, again.text.splitlines()[0]) == ([], "a.py:1-1 is in [1], above.")
    edited = CannedBackend(hits=[make_hit("a.py", "new = 1\n")])
    assert run("search_codebase", {"query": "x"}, edited, **later).passages[0].number == 2


def test_a_long_file_is_read_in_whole_lines_and_says_how_to_go_on():
    output = run("read_source", {"file_path": "big.py"}, source(LINES))
    [passage] = output.passages
    assert 4800 < estimate_tokens(output.text) <= 5000
    assert passage.text.splitlines() == LINES.splitlines()[: passage.end_line]
    assert "\n1:value_1 = compute(1)\n2:value_2 " in output.text
    assert f"of 10000. Go on with start_line={passage.end_line + 1}." in output.text


def test_one_huge_line_is_cut_and_said_to_be():
    output = run("read_source", {"file_path": "big.py"}, source("word " * 40_000), max_tokens=400)
    assert estimate_tokens(output.text) <= 400
    assert "Line 1 was cut short" in output.text


@pytest.mark.parametrize(
    ("name", "arguments", "budget"),
    [
        ("get_architecture", {}, 8000),
        ("get_architecture", {"budget": 300}, 300),
        ("file_summary", {"file_path": "big.py"}, 3000),
        ("find_references", {"name": "compute"}, 3000),
        ("trace_calls", {"name": "compute"}, 3000),
        ("grep_code", {"pattern": "compute"}, 3000),
        ("list_files", {}, 2000),
    ],
)
def test_a_look_up_fits_its_budget_whatever_the_route_returns(name, arguments, budget):
    backend = SimpleNamespace(call=lambda *_: TextReply(text=LINES, freshness=BEHIND))
    text = run(name, arguments, backend).text
    assert estimate_tokens(text) <= budget
    assert f"the last {10_000 - text.count('compute('):,} lines" in text
    assert text.splitlines()[-1].startswith("Index: 2 changed")


def test_status_gives_each_reason():
    document = {"path": "a.pdf", "source": "t", "source_id": "1", "state": "failed"}
    counts = {"total": 3, "indexed": 2, "skipped": 0, "chunks": 9, "model": None, "omitted": 4}
    backend = CannedBackend(**counts, documents=[document | {"reason": "It has a password."}])
    text = run("index_status", {}, backend).text
    assert "2 of 3 documents" in text
    assert "failed: a.pdf: It has a password." in text
    assert "4 more documents" in text
