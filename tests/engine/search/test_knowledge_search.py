"""Knowledge search over HTTP, by keywords and with the embedded model."""

import itertools
import random
import re
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from groundwell.tokens import estimate_tokens

NOW = datetime.now(UTC)
EVERYDAY = (  # noqa: SIM905
    "we they should could review draft update share check plan finish send the a our next first "
    "slides agenda calendar feedback website photos video office schedule week morning team list "
    "colour layout headline printer travel lunch folder invite notes logo banner podcast survey"
).split()


class Contract:
    def __init__(self, api):
        self.api, self.id = api, str(uuid.uuid4())

    def add(self, title, text, kind="note", days_old=0):
        self.api.database.execute(
            "insert into papers (client, title, body, kind, dated) values (%s, %s, %s, %s, %s)",
            [self.id, title, text, kind, NOW - timedelta(days=days_old)],
        )

    def search(self, query, **fields):
        self.api.wait_until_idle()
        body = {"contractId": self.id, "query": query, **fields}
        response = self.api.post("assemble-context/search", body)
        assert response.status_code == 200, response.text
        return response.json()["hits"]

    def paths(self, query, **fields):
        return [hit["path"] for hit in self.search(query, **fields)]


@pytest.fixture
def contract(keywords_api):
    return Contract(keywords_api)


@pytest.fixture(params=["keywords_api", "hybrid_api"])
def either_contract(request):
    return Contract(request.getfixturevalue(request.param))


def sentences(seed, count, topic="", every=4):
    rng = random.Random(seed)
    return [
        " ".join([*rng.choices(EVERYDAY, k=11), topic if n % every == 0 else ""])
        .strip()
        .capitalize()
        + "."
        for n in range(count)
    ]


def meeting(lines):
    speakers = itertools.cycle(["Account lead", "Client", "Designer"])
    return "".join(f"{speaker}: {line}\n" for speaker, line in zip(speakers, lines, strict=False))


def prose(lines, end="\n"):
    return "".join(" ".join(lines[n : n + 3]) + end * 2 for n in range(0, len(lines), 3))


def test_a_note_is_found_by_some_of_the_words_and_fuller_matches_rank_higher(contract):
    contract.add("a", "the retainer renews in March")
    contract.add("b", "the retainer renewal paperwork is signed")
    contract.add("c", "the retainer is paid monthly")
    contract.add("d", "lunch is at noon")

    assert contract.paths("retainer renewal paperwork") == ["b", "a", "c"]


def test_japanese_is_found_by_one_word(contract):
    contract.add("a", "来月の広告予算を増やします")
    contract.add("b", "会議は金曜日です")

    assert contract.paths("予算") == ["a"]


def test_a_contract_with_nothing_that_matches_gives_no_hits(contract):
    assert contract.search("budget") == []
    contract.add("a", "lunch is at noon")
    assert contract.search("budget") == contract.search("?!") == []


def test_a_short_note_that_answers_is_not_buried_by_long_talk(either_contract):
    either_contract.add("call 1", meeting(sentences(1, 90, "retainer")))
    either_contract.add("call 2", meeting(sentences(2, 90, "renewal")))
    either_contract.add("note", "The retainer renews in March.")

    assert either_contract.paths("When is the retainer renewal?")[0] == "note"


def test_one_sharp_mention_in_a_long_transcript_comes_first(either_contract):
    lines = sentences(3, 120)
    lines[70] = "The warehouse lease ends in October."
    either_contract.add("call 1", meeting(lines))
    either_contract.add("call 2", meeting(sentences(4, 90, "warehouse")))

    assert lines[70] in either_contract.search("When does the warehouse lease end?")[0]["text"]


def test_meaning_finds_a_note_that_shares_no_word_with_the_query(hybrid_api):
    contract = Contract(hybrid_api)
    contract.add("a", "The customer is unhappy about how much we charge.")
    contract.add("b", "The photo shoot moved to Tuesday.")
    contract.add("c", "Our podcast has a new host.")

    assert contract.paths("pricing complaints")[0] == "a"
    assert len(contract.paths("pricing complaints", mode="vector")) == 3


def test_a_discussion_outranks_a_passing_mention_among_sixty_meetings(contract):
    for n in range(60):
        lines = sentences(n, 60)
        lines[n % 50] = "Pricing can wait."
        if n == 17:
            lines[20:50] = sentences("talk", 30, "pricing", every=6)
        contract.add(f"call {n}", meeting(lines))
    hits = contract.search("Summarize the discussion about pricing", limit=40)

    assert hits[0]["path"] == "call 17"
    assert len(hits) == 40
    assert all("pricing" in hit["text"].lower() for hit in hits)
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)


@pytest.mark.parametrize(
    "text",
    [
        meeting(sentences(5, 400, "budget", every=9)),
        prose(sentences(6, 400, "budget 🎉", every=13), "\r\n"),
        prose(sentences(7, 400, "budget", every=2), "\r"),
        "".join(f"第{n}回の会議で budget を{n * 7}万円に増やしました。" for n in range(300)),
    ],
    ids=["transcript", "crlf", "cr", "japanese"],
)
def test_passages_are_exact_slices_of_the_right_size_that_start_with_an_overlap(contract, text):
    contract.add("long", text)
    hits = contract.search("budget", limit=200, passageTokens=580)
    starts = contract.api.database.column(
        """select start_offset from groundwell.chunks c
           join groundwell.scopes s on s.id = c.scope_id where s.scope_key = %s""",
        [contract.id],
    )
    line_of = [n for n, line in enumerate(text.splitlines(keepends=True), 1) for _ in line]

    for hit in hits:
        start, end = hit["start"], hit["end"]
        assert hit["text"] == text[start:end]
        assert (hit["startLine"], hit["endLine"]) == (line_of[start], line_of[end - 1])
        assert 500 <= estimate_tokens(hit["text"]) <= 1000
        if start:
            overlap = text[start : min(s for s in starts if s > start)]
            assert text[:start].rstrip()[-1] in ".。"
            assert len(re.findall("[.。]", overlap)) in (1, 2)
    shown = {offset for hit in hits for offset in range(hit["start"], hit["end"])}
    assert {match.start() for match in re.finditer("budget", text)} <= shown
    assert sum(len(hit["text"]) for hit in hits) < 1.25 * len(shown)


def test_a_passage_is_only_what_matches_unless_more_is_asked_for(contract):
    lines = sentences(13, 150)
    lines[70] = "The warehouse lease ends in October."
    contract.add("report", prose(lines))

    def size(hit):
        assert lines[70] in hit["text"]
        return estimate_tokens(hit["text"])

    def size_in_context(budget):
        body = {"contractId": contract.id, "query": "warehouse lease", "budget": budget}
        return size(contract.api.post("assemble-context", body).json()["relevantContext"][0])

    assert size(contract.search("warehouse lease")[0]) < 250
    assert 300 <= size(contract.search("warehouse lease", passageTokens=300)[0]) <= 600
    assert 500 <= size_in_context(2000) <= 1000
    assert size_in_context(500) < 400


def test_a_passage_stays_in_its_section_and_lends_nothing_to_the_next(contract):
    fees = "## Fees\n\nThe setup fee is 7,500.\n\n"
    before, after = prose(sentences(8, 30)), prose(sentences(9, 30))
    contract.add("plan.md", f"# Plan\n\n{before}{fees}## Dates\n\n{after}")

    (hit,) = contract.search("setup fee")
    assert (hit["text"], hit["heading"]) == (fees, "Plan > Fees")


def test_a_part_of_a_long_table_comes_with_the_header_row(contract):
    rows = [f"| Region {n} | {n * 131} |\n" for n in range(600)]
    rows[400] = "| Patagonia | 12 |\n"
    contract.add("spend.md", "| Region | Spend |\n|---|---|\n" + "".join(rows))

    (hit,) = contract.search("Patagonia")
    assert rows[400] in hit["text"]
    assert set(hit["text"].splitlines(keepends=True)) <= set(rows)
    assert hit["tableHeader"] == "Region | Spend"


def test_copies_collapse_into_one_hit_that_names_them_and_the_page_is_still_full(contract):
    text = prose(sentences(10, 30, "budget", every=1))
    for n in range(20):
        contract.add(f"copy {n}", text.upper() if n % 2 else text)
    for n in range(3):
        contract.add(f"other {n}", prose(sentences(20 + n, 12, "budget", every=12)))
    first, *rest = contract.search("budget", limit=3)

    assert {first["path"], *(copy["path"] for copy in first["duplicates"])} == {
        f"copy {n}" for n in range(20)
    }
    assert [hit["path"].split()[0] for hit in rest] == ["other", "other"]


def test_reports_that_differ_only_in_a_figure_are_both_hits(contract):
    template = prose(sentences(11, 15))
    contract.add("week 1", f"{template}Spend was 4,200.")
    contract.add("week 2", f"{template}Spend was 5,100.")

    assert sorted(contract.paths("spend")) == ["week 1", "week 2"]


def test_filters_narrow_before_ranking(contract):
    for n in range(12):
        contract.add(f"call {n}", prose(sentences(n, 6, "budget", every=1)), "transcript")
    contract.add("old", "The budget was frozen for the winter.", days_old=400)
    contract.add("new", "A larger budget is likely.", days_old=10)
    last_year = (NOW - timedelta(days=365)).date().isoformat()

    assert sorted(contract.paths("budget", sourceType="note", limit=2)) == ["new", "old"]
    assert contract.paths("budget", dateTo=last_year, limit=1) == ["old"]
    assert contract.paths("budget", sourceType=["note"], dateFrom=last_year) == ["new"]


def test_prefer_recent_reorders_close_matches_but_not_a_far_better_one(either_contract):
    either_contract.add(
        "new", "Finance will review the launch date and its travel budget.", days_old=3
    )
    either_contract.add("old", "The launch budget is frozen.", days_old=500)
    either_contract.add("newest", "The podcast launch went well.")

    assert either_contract.paths("launch budget") == ["old", "new", "newest"]
    assert either_contract.paths("launch budget", preferRecent=True) == ["new", "old", "newest"]


def test_sql_callers_get_only_matching_windows_and_signals_add_up_to_the_score(contract):
    lines = sentences(12, 120)
    lines[60] = "The Zanzibar shoot is booked."
    contract.add("call", meeting(lines))
    contract.api.wait_until_idle()

    (row,) = contract.api.database.rows(
        """select * from unnest(groundwell.rank(groundwell.retrieve(%s,
             groundwell.ask('knowledge', 'Zanzibar', null, null, '{"prefer_recent": true}',
               10, 10, 'ranking')), p_explains => true))""",
        [contract.id],
    )
    assert min(row["signals"][name] for name in ("keyword", "nearby", "fullness", "recency")) > 0
    assert sum(row["signals"].values()) == pytest.approx(row["score"])
