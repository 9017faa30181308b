"""Which rows collapse into one hit, and how each reader is told. The rows are fictional."""

import random
from datetime import UTC, datetime

import pytest

from groundwell.api.context import ContextPassage
from groundwell.cli.hits import citation
from groundwell.engine.assembly.layouts import MarkdownLayout
from groundwell.engine.assembly.repeats import Said
from groundwell.engine.search.passages import HitPage
from groundwell.engine.store.search import Window
from groundwell.engine.tools.rendering import numbered, render_passage

TERMS = " ".join(f"Clause {n} of the usual terms applies to this letter." for n in range(40))
MARCH, APRIL = (datetime(2026, month, 1, tzinfo=UTC) for month in (3, 4))


def hits(*rows):
    """Each row is a text, or a window's fields. The first ranks best."""
    windows = []
    for key, row in enumerate(rows):
        given = row if isinstance(row, dict) else {"content": row}
        fields = dict.fromkeys(Window.model_fields) | {
            **dict.fromkeys(("ordinal", "start_offset", "windows_before"), 0),
            **dict.fromkeys(("start_line", "end_line"), 1),
            **dict.fromkeys(("path", "source_id"), str(key)),
            "source": "public.rows",
            "document": key,
            "end_offset": len(given["content"]),
            "context": "",
            "score": 1 / (key + 1),
            "relevance": 1 / (key + 1),
            "place": key + 1,
        }
        windows.append(Window(**fields | given))
    return HitPage(windows).fill(50)


def as_passage(hit):
    return ContextPassage(**hit.model_dump(), topic="fares")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Your claim is approved.", "Your claim is rejected."),
        ("Not approved.", "Approved."),
        ("It is approved if you sign.", "It is approved"),
        ("The balance is -5.", "The balance is 5."),
        ("It costs $5.", "It costs €5."),
        ("Checked: ✅.", "Checked: ❌."),
        ("申請は承認されました。", "申請は却下されました。"),
        (
            "Ann asked for it and was told yes. Bo asked for it and was told no.",
            "Ann asked for it and was told no. Bo asked for it and was told yes.",
        ),
    ],
)
def test_letters_that_differ_in_a_word_or_sign_stay_apart(one, other):
    for first, second in ((one, other), (other, one)):
        for letter in ("{0} {1}", "{1} {0}", "{1} {0} {1}"):
            assert len(hits(letter.format(first, TERMS), letter.format(second, TERMS))) == 2


def test_any_one_word_added_changed_or_dropped_keeps_a_copy_apart():
    rng = random.Random(7)
    for _ in range(100):
        words, place = TERMS.split(), rng.randrange(len(TERMS.split()))
        words[place : place + rng.randint(0, 1)] = rng.choice([["never"], ["this", "the"]])
        assert len(hits(TERMS, " ".join(words))) == len(hits(" ".join(words), TERMS)) == 2


@pytest.mark.parametrize(
    "difference",
    [
        {"path": "Taxi home"},
        {"document_date": APRIL},
        {"speaker": "Bo"},
        {"source": "public.refunds"},
        {"scope": "2"},
        {"source_type": "quote"},
        {"content": "Paid by card."},
    ],
)
def test_short_records_collapse_only_if_nothing_tells_them_apart(difference):
    fare = {"content": "Paid by card. Receipt kept.", "path": "Taxi", "document_date": MARCH}
    first, second = hits(fare, fare | difference, fare)
    assert [row.source_id for row in first.duplicates] == ["2"]

    said = Said({})
    said.add(as_passage(first))
    assert said.new_part(as_passage(second)) == as_passage(second)
    again = as_passage(first).model_copy(update={"source_id": "2"})
    assert said.new_part(again) == "repeats an included passage"


def test_a_long_copy_collapses_whatever_its_title_date_and_spacing_but_not_its_heading():
    copy = {"content": TERMS.replace(" of ", "\nof  "), "path": "terms (1)", "document_date": APRIL}
    assert len(hits(TERMS, copy)) == 1
    assert len(hits(TERMS, copy | {"heading": "Withdrawn"})) == 2


def test_models_and_terminals_are_told_of_the_collapsed_rows():
    (hit,) = hits(TERMS, {"content": TERMS, "path": "terms\n(1)"}, TERMS, TERMS, TERMS)
    for text in (
        render_passage(numbered(hit, 1)),
        MarkdownLayout(1).passage(1, as_passage(hit)),
        citation(1, hit).plain,
    ):
        assert "4 other rows: terms (1), public.rows 2, public.rows 3, …" in text


def test_a_greater_than_sign_before_an_amount_is_not_taken_for_a_quote_mark():
    assert len(hits(f"{TERMS}\n\n> 5 mg a day.", f"{TERMS}\n\n5 mg a day.")) == 2
