"""A few typed words find the row that the user means."""

import json
from pathlib import Path

import pytest

from groundwell import Client
from groundwell.api.search import SearchRequest
from tests.support.api import Api
from tests.support.commits import index_all, optimize
from tests.support.views import shrink_small_views

SAMPLE = json.loads(Path(__file__).with_name("typed_queries.json").read_text())
THINGS = """
create table things (id integer primary key, title text, body text);
grant select on things to service_role;
select groundwell.watch('things', content_column => 'body', title_column => 'title');
"""


@pytest.fixture(scope="module", params=["small view", "large view"])
def client(databases, request):
    with databases.migrated() as database, Api(database, cron=False) as api:
        database.execute(THINGS)
        database.execute(
            "insert into things select * from json_populate_recordset(null::things, %s)",
            [json.dumps(SAMPLE["rows"])],
        )
        api.wait_until_idle()
        if request.param == "large view":
            shrink_small_views(database)
        with Client(api.url, api.service_key) as client:
            yield client


def found(client, query, **fields):
    return [int(hit.source_id) for hit in client.search(query, **fields).hits]


def titles(client, query, **fields):
    return [hit.path for hit in client.search(query, **fields).hits]


def marked(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize("case", SAMPLE["cases"], ids=lambda case: case["kind"])
def test_each_spelling_finds_its_row(client, case):
    fields = SearchRequest(**case["request"]).model_dump(by_alias=False, exclude_unset=True)
    ids = found(client, **fields)
    if "first" in case:
        assert ids[:1] == case["first"]
    assert {*case.get("finds", ())} <= {*ids}
    assert not {*case.get("not", ())} & {*ids}


def test_a_title_typed_letter_by_letter_is_first_from_its_second_word_on(client):
    all_titles = [row["title"] for row in SAMPLE["rows"]]
    long_titles = [title for title in all_titles if title.isascii() and title.count(" ") >= 2]
    for title in long_titles[::3]:
        for length in range(len(" ".join(title.split()[:2])), len(title) + 1):
            first = titles(client, title[:length], prefix=True, limit=1)[0]
            assert first.startswith(title[:length].strip()), title[:length]


def test_a_titles_word_is_found_by_its_first_letters_among_any_number_of_completions(database):
    database.execute(THINGS)
    database.execute(
        """insert into things select n, 'Prom night',
          'prom pr' || chr(97 + n % 26) || chr(97 + n / 26)
        from generate_series(1, 200) n;
        insert into things values (0, 'Prom and Prejudice', 'prom')"""
    )
    index_all(database)
    shrink_small_views(database)
    search = """select path from match_hybrid('knowledge', null, %s, null, 1, '{"prefix": true}')"""
    for typed in ("prom and p", "prom and pr"):
        assert database.value(search, [typed]) == "Prom and Prejudice"


@pytest.fixture(scope="module", params=["small view", "large view"])
def crowd(databases, request):
    """Rows that match a query by chance, in greater numbers than the ranker sees."""
    rows = [
        *["carpet cargo carbon cardboard"] * 120,
        *["steel strong stackable sturdy stained"] * 50,
        *["made of oak"] * 150,
        "a red car",
        "Call me tomorrow, he is at home",
        "a 5g phone",
        "a plain phone",
        "blue jeans, don't bleach",
        "jeans and a t-shirt",
    ]
    with databases.migrated() as database:
        database.execute(THINGS)
        database.execute(
            "insert into things select n, null, body from unnest(%s::text[])"
            " with ordinality r (body, n)",
            [rows],
        )
        index_all(database)
        optimize(database)
        if request.param == "large view":
            shrink_small_views(database)
        yield lambda query, **filters: database.column(
            "select content from match_hybrid('knowledge', null, %s, p_filters => %s)",
            [query, json.dumps(filters)],
        )


def test_a_row_with_many_completions_does_not_crowd_out_the_word_itself(crowd):
    assert crowd("car", prefix=True)[0] == "a red car"
    assert crowd("oak st", prefix=True) == ["made of oak"] * 10


def test_the_halves_of_a_split_word_must_be_neighbours(crowd):
    assert crowd("meat") == crowd("meat home", match="all") == []
    assert crowd("redcar") == ["a red car"]


def test_a_minus_excludes_a_whole_token_also_beside_a_phrase(crowd):
    assert crowd("phone -5g") == crowd('"phone" -5g') == ["a plain phone"]
    assert crowd("jeans -t-shirt") == ["blue jeans, don't bleach"]


def test_a_long_query_without_spaces_is_searched(crowd):
    han = "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(1500))
    assert crowd(f"{han} bleach") == ["blue jeans, don't bleach"]


def test_the_finished_words_beat_a_completion_of_the_last(client):
    assert titles(client, "parking permits bam", prefix=True)[0] == "Parking permits"


def test_a_word_is_found_inside_another_only_if_nothing_else_matches(client):
    assert titles(client, "barrow") == ["Steel wheelbarrow"]
    assert "Bamboo toothbrush" not in titles(client, "brush")


@pytest.mark.parametrize("query", ["58214", "RMA40918", "8213"])
def test_numbers_and_codes_get_no_typos(client, query):
    assert found(client, query) == []


def test_a_quoted_word_stands_only_for_itself(client):
    assert titles(client, '"organ"', prefix=True) == ["Organ lessons"]


def test_match_all_needs_every_word(client):
    assert len(found(client, "linen sofa")) == 3
    assert titles(client, "linen sofa", match="all") == ["Linen sofa"]
    assert found(client, "linen kettle", match="all") == []


def test_title_only_ignores_the_body(client):
    assert sorted(found(client, "kettle")) == [46, 91]
    [hit] = client.search("kettle", title_only=True, highlight=True).hits
    assert (hit.path, hit.path_highlights, hit.highlights) == ("DeVries kettle", [(8, 14)], [])


@pytest.mark.parametrize(
    ("query", "in_title", "in_text"),
    [
        ("wifi lobby", ["Wi-Fi"], ["lobby"]),
        ("lawnmower oil", ["Lawn", "mower"], ["oil"]),
        ("map of the universe", ["Map", "of", "the", "universe"], []),
        ("acomodation nights", ["accommodation"], ["nights"]),
        ("lucja lodz", ["Łucja"], ["Łódź"]),
        ("مهندسة", [], ["مُهَنْدِسَة"]),
        ("ज़रूरी", [], ["ज़रूरी"]),
        ("สินค้า", [], ["สินค้า"]),
        ("プリンター", ["ﾌﾟﾘﾝﾀｰ"], []),
        ("🚀", [], ["🚀"]),
        ("linen -leather", ["Linen"], []),
    ],
)
def test_highlights_mark_what_matched_with_its_combining_marks(client, query, in_title, in_text):
    hit = client.search(query, highlight=True).hits[0]
    assert marked(hit.path, hit.path_highlights) == in_title
    assert marked(hit.text, hit.highlights) == in_text


def test_why_shows_the_signals_of_a_short_query(client):
    signals = client.why("milk chocolate", "Milk chocolate").standing.signals
    assert min(signals[name] for name in ("words", "title", "exact", "spelling", "typed")) > 0
    assert "leaves out: leather" in client.why("sofa -leather", "Leather sofa").text


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("angles demons", "Angels and demons"),
        ("haedhutners", "Headhunters"),
        ("co co", "Cocoa cookies"),
    ],
)
def test_a_known_word_two_swaps_and_a_repeated_start_find_their_row(database, typed, title):
    database.execute(THINGS)
    database.execute(
        "insert into things select id, t, t from unnest(%s::text[]) with ordinality u (t, id)",
        [["Right angles", "Demons", "Angels and demons", "Headhunters", "Cocoa cookies"]],
    )
    index_all(database)
    first = """select path from match_hybrid('knowledge', null, %s, null, 1, '{"prefix": true}')"""
    assert database.value(first, [typed]) == title


def test_a_question_is_ranked_by_its_subject_more_than_by_titles(database):
    database.execute(THINGS)
    database.execute(
        """insert into things values (1, 'Parcel arrived damaged',
            'It arrived crushed, and the customer would rather have a refund than another parcel. '
            || repeat('Photographs of the box are attached. ', 5)),
          (2, 'Payments', 'A refund takes three days to arrive. Refunds arrive on the card.')"""
    )
    index_all(database)
    first = "select source_id from match_hybrid('knowledge', null, %s, null, 1)"
    assert database.value(first, ["refund arrived"]) == "1"
    assert database.value(first, ["when does a refund arrive?"]) == "2"
