import random
import statistics
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwell.text.chunking.prose import WINDOW_SIZE, chunk_document, table_header
from groundwell.text.chunking.windows import largest_window
from groundwell.text.reading.document import Block, Document

WORDS = (  # noqa: SIM905
    "the a of and to budget launch retainer campaign search audience review spend quarter "
    "creative brief landing page conversion report renewal forecast channel we they agreed"
).split()


def document_of(*parts):
    """Each part is a block's text, or its text and its other fields."""
    text, blocks = "", []
    for part in parts:
        content, fields = (part, {}) if isinstance(part, str) else part
        blocks.append(Block(len(text), **fields))
        text += content
    return Document(text, "text", tuple(blocks))


def windows(document, **options):
    chunks = chunk_document(document, "Notes", **options).chunks
    return [document.text[chunk.start : chunk.end] for chunk in chunks]


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(4, 22))).capitalize() + ". "


def paragraphs(rng, count):
    return ["".join(sentence(rng) for _ in range(rng.randint(1, 9))) + "\n\n" for _ in range(count)]


def turns(rng, count):
    return [f"{rng.choice(['Analyst', 'Client'])}: {sentence(rng)}\n" for _ in range(count)]


def one_paragraph(rng, count):
    return ["".join(sentence(rng) for _ in range(count))]


FRAGMENTS = st.sampled_from(
    ["word ", "Stop. ", "\n", "\r\n", "\r", "\n\n", "予算。", "é", "👩‍💻", "x" * 90, " " * 70, "- "]
)
PARTS = st.tuples(
    st.lists(FRAGMENTS, min_size=1, max_size=60).map("".join),
    st.fixed_dictionaries(
        {"headings": st.sampled_from([(), ("A",), ("A", "B")]), "page": st.sampled_from([1, 2])}
    ),
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(PARTS, min_size=1, max_size=8), st.sampled_from([40, 200, WINDOW_SIZE]))
def test_windows_tile_the_text_within_the_cap_and_within_one_section_and_page(parts, size):
    document = document_of(*parts)
    text, chunks = document.text, chunk_document(document, "", size).chunks

    assert [chunk.start for chunk in chunks] + [len(text)] == [0] + [chunk.end for chunk in chunks]
    place_of = [fields for content, fields in parts for _ in content]
    line_of = [n for n, line in enumerate(text.splitlines(keepends=True), 1) for _ in line]
    for chunk in chunks:
        assert 0 < len(text[chunk.start : chunk.end].encode()) <= largest_window(size)
        assert (chunk.start_line, chunk.end_line) == (line_of[chunk.start], line_of[chunk.end - 1])
        for place in place_of[chunk.start : chunk.end]:
            assert (" > ".join(place["headings"]) or None) == chunk.heading
            assert place["page"] == chunk.page


def test_an_empty_document_has_no_windows():
    assert windows(document_of("")) == []


@pytest.mark.parametrize("make", [paragraphs, turns, one_paragraph])
@pytest.mark.parametrize("size", [WINDOW_SIZE, 1200])
def test_windows_average_the_size_asked_for_and_end_at_sentences(make, size):
    cut = windows(document_of(*make(random.Random(1), 600)), size=size)

    assert statistics.mean(map(len, cut)) == pytest.approx(size, rel=0.15)
    assert all(window.rstrip().endswith(".") for window in cut)


@pytest.mark.parametrize("make", [paragraphs, turns, one_paragraph])
def test_an_edit_changes_about_two_windows_at_most(make):
    rng = random.Random(2)
    parts = make(rng, 150)
    before = set(windows(document_of(*parts)))
    changed = []
    for _ in range(100):
        edited, index = list(parts), rng.randrange(len(parts))
        at = parts[index].index(" ", rng.randrange(parts[index].rindex(" ")))
        edited[index] = f"{parts[index][:at]} {sentence(rng)}Then{parts[index][at:]}"
        changed.append(len(set(windows(document_of(*edited))) - before))

    assert statistics.mean(changed) <= 2
    assert sorted(changed)[89] <= 3
    assert max(changed) <= 6


def test_japanese_is_cut_at_its_own_full_stops():
    text = "".join(f"来月の広告予算を{n}万円に増やします。" for n in range(200))
    cut = windows(document_of(text))

    assert len(cut) > 10
    assert all(window.endswith("。") for window in cut)


def test_a_cut_by_length_keeps_accents_with_their_letters():
    assert {window[0] for window in windows(document_of("xe\u0301" * 2000))} <= {"x", "e"}


def test_a_bare_heading_opens_its_first_subsection():
    document = document_of(
        ("# Plan\n\n", {"headings": ("Plan",)}),
        ("## Fees\n\n", {"headings": ("Plan", "Fees")}),
        ("The fee is 7,500.\n\n", {"headings": ("Plan", "Fees")}),
        ("## Dates\n\nMarch.", {"headings": ("Plan", "Dates")}),
    )
    chunks = chunk_document(document, "Proposal\nv2").chunks

    assert [chunk.heading for chunk in chunks] == ["Plan > Fees", "Plan > Dates"]
    assert chunks[0].context == "Proposal v2 > Plan > Fees"
    assert table_header(chunks[0].context) is None


def test_each_part_of_a_long_table_keeps_whole_rows_and_the_header_row():
    header = "| Channel | Spend |"
    rows = [(f"| Channel {n} | {n * 37} |\n", {"context": header}) for n in range(300)]
    document = document_of(header + "\n", *rows)
    chunks = chunk_document(document, "").chunks

    assert all(document.text[chunk.end - 1] == "\n" for chunk in chunks)
    assert {table_header(chunk.context) for chunk in chunks[1:]} == {header}


def test_a_window_inside_a_long_turn_knows_its_speaker_and_time():
    speech = one_paragraph(random.Random(3), 40)[0]
    document = document_of((f"Analyst: {speech}", {"speaker": "Analyst", "time": 61.5}))
    first, *rest = chunk_document(document, "Call").chunks

    assert first.context == "Call"
    assert {(c.context, c.speaker, c.time) for c in rest} == {("Call > Analyst", "Analyst", 61.5)}


def test_endless_labels_are_not_repeated_in_every_window():
    long = "x" * 100_000
    document = document_of(("word " * 500, {"headings": (long,), "context": long}))

    assert all(len(chunk.context) < 1000 for chunk in chunk_document(document, long).chunks)


@pytest.mark.parametrize("unit", ["x", " ", "\n", "a ", ". ", "It is so. ", "予", '."'])
def test_time_grows_in_step_with_length(unit):
    def seconds(length):
        document = document_of(unit * (length // len(unit)))
        began = time.thread_time()
        chunks = chunk_document(document, "").chunks
        assert all(left.end == right.start for left, right in pairwise(chunks))
        return time.thread_time() - began

    # The best of three: one full garbage collection costs more than the work itself.
    assert min(map(seconds, [400_000] * 3)) < 30 * max(seconds(40_000), 0.01)
