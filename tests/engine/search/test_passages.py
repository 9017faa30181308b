"""Growing passages from scored windows, without a database."""

import random

import pytest

from groundwell.engine.search.overlap import closing_sentences
from groundwell.engine.search.passages import HitPage, passage_tokens_within
from groundwell.engine.store.search import Window
from groundwell.text.chunking.prose import chunk_document
from groundwell.text.reading.document import Block, Document
from groundwell.tokens import estimate_tokens

WORDS = ["plan", "launch", "review", "spend", "brief", "agreed", "moved", "予算", "9,000", "x7Qz"]


def random_document(rng):
    text, blocks, page, section = "", [], 1, 1
    for _ in range(rng.randint(1, 120)):
        page += rng.random() < 0.03
        section += rng.random() < 0.03
        blocks.append(Block(len(text), (f"Section {section}",), page=page))
        for _ in range(rng.randint(1, 5)):
            text += " ".join(rng.choices(WORDS, k=rng.randint(3, 25))).capitalize() + ". "
        text += rng.choice(["\n", "\r\n\r\n"])
    return Document(text, "pdf", tuple(blocks))


def scored_windows(document, rng):
    return [
        Window(
            **dict.fromkeys(["source_type", "document_date", "language", "speaker", "seconds"]),
            **{name: getattr(chunk, name) for name in ["heading", "page", "context"]},
            **dict.fromkeys(["scope", "similarity"]),
            path="report.pdf",
            source="uploads",
            source_id="1",
            document=1,
            ordinal=ordinal,
            windows_before=chunk.windows_before,
            content=document.text[chunk.start : chunk.end],
            start_offset=chunk.start,
            end_offset=chunk.end,
            start_line=chunk.start_line,
            end_line=chunk.end_line,
            **dict.fromkeys(["score", "relevance"], rng.random()),
            place=ordinal + 1 if ordinal == 0 or rng.random() < 0.6 else None,
        )
        for ordinal, chunk in enumerate(chunk_document(document, "report.pdf").chunks)
    ]


@pytest.mark.parametrize("seed", range(40))
def test_passages_keep_to_their_size_section_and_page_and_lose_no_match(seed):
    rng = random.Random(seed)
    document = random_document(rng)
    text, windows = document.text, scored_windows(document, rng)
    hits = HitPage(windows, aim=passage_tokens_within(3000)).fill(200)

    for hit in hits:
        section = [w for w in windows if (w.heading, w.page) == (hit.heading, hit.page)]
        whole = text[section[0].start_offset : section[-1].end_offset]
        assert section[0].start_offset <= hit.start < hit.end <= section[-1].end_offset
        assert hit.text == text[hit.start : hit.end]
        assert hit.start_line == 1 + text.count("\n", 0, hit.start)
        assert min(500, estimate_tokens(whole)) <= estimate_tokens(hit.text) <= 1000
    for window in windows:
        shown = any(h.start <= window.start_offset and window.end_offset <= h.end for h in hits)
        assert shown or not window.place


@pytest.mark.parametrize(
    ("text", "budget", "overlap"),
    [
        ("One is here. Two is here. Three is here.\n\n", 80, "Two is here. Three is here.\n\n"),
        ("One is here. Two is rather longer than that. Three.", 5, "Three."),
        ("It began. It is\nwrapped. Use e.g. this.\n", 80, "It is\nwrapped. Use e.g. this.\n"),
        ("一つ目です。二つ目です。三つ目です。", 80, "二つ目です。三つ目です。"),
        ("- an item with no stop\n" * 30, 80, "- an item with no stop\n" * 2),
        ("word " * 150, 80, "word " * 20),
        ("x" * 700, 80, ""),
    ],
)
def test_the_overlap_is_the_last_sentences_or_failing_that_lines_or_words(text, budget, overlap):
    assert closing_sentences(text, budget) == overlap
