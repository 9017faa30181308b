"""`match_rows` and `match_keys`, on a fictional shop."""

import uuid

import psycopg
import pytest
from psycopg.types.json import Jsonb

from tests.support.api import Api
from tests.support.commits import index_all

OWNER = uuid.UUID(int=1)
SCHEMA = f"""
create type finish as enum ('raw', 'oiled', 'lacquered');
create table makers (id int primary key, name text, is_listed boolean);
create table items (
  id int primary key, name text, description text, kind text, price numeric, tags text[],
  finish finish, extras jsonb, added date, maker_id int references makers, place point,
  serial bigint, cost int, owner uuid);
create table guides (
  shop int, slug text, title text, body text, kind varchar, price int, added boolean,
  primary key (shop, slug));
create index on guides (shop);
alter table items enable row level security;
alter table makers enable row level security;
create policy public_or_own on items using (owner is null or owner = auth.uid());
create policy listed on makers using (is_listed);
revoke all on items, makers, guides from anon, authenticated;
grant select (id, name, description, kind, price, tags, finish, extras, added, maker_id, place,
  serial) on items to anon, authenticated;
grant select on makers, guides to authenticated, service_role;

insert into makers values (1, 'Sample joinery', true), (2, 'Secret works', false);
insert into items values
  (7, 'Oak stool', 'Solid oak, three legs.', 'seating', 40, '{{wood,small,wood}}', 'oiled',
    '["felt", null]', '2026-03-01', 1, null, 9007199254740993, 1, null),
  (8, 'Oak table', 'Seats six.', 'tables', 900.5, '{{wood}}', 'raw', '"felt"', '2026-01-01', 2,
    null, 1, 1, null),
  (9, 'Bench', '🌳 ' || repeat('A plain sentence. ', 20) || 'Oak slats on iron legs. '
    || repeat('Another one follows. ', 15), 'seating', null, null, 'lacquered', null, null, null,
    null, null, 1, null),
  (10, 'Lamp', null, 'lighting', 5, '{{}}', null, null, null, null, null, null, 1, null),
  (11, 'Oak throne', 'A prototype.', 'thrones', 9999, '{{gold}}', null, null, null, null, null,
    null, 1, '{OWNER}');
insert into guides values
  (1, 'oil', 'Oiling oak', 'Use linseed oil.', 'care', 41, true),
  (2, 'wax', 'Waxing oak', 'Use beeswax.', 'care', 6, true);
select groundwell.watch('public.items', content_column => 'description', title_column => 'name');
select groundwell.watch('public.guides', content_column => 'body', title_column => 'title',
  scope_column => 'shop');
"""
ITEMS = ["public.items"]


@pytest.fixture(scope="module")
def shop(databases):
    with databases.migrated() as database, Api(database, cron=False) as api:
        database.execute(SCHEMA)
        api.wait_until_idle()
        api.stop_waking()
        yield api


@pytest.fixture
def user(shop):
    return shop.database.as_user(uuid.UUID(int=2))


def page(caller, query="", **options):
    return caller.value("select match_rows(%s, %s)", [query, Jsonb(options)])


def titles(reply):
    return [hit["title"] for hit in reply["hits"]]


def counts(facet):
    return [(each["value"], each["count"]) for each in facet["values"]]


def refusal(call, *arguments, **options):
    with pytest.raises(psycopg.Error) as caught:
        call(*arguments, **options)
    assert caught.value.sqlstate in ("PT400", "PT403", "PT503")
    assert caught.value.diag.message_hint
    return caught.value.diag.message_primary


def test_a_browser_gets_a_whole_page_without_signing_in(shop):
    options = {"select": ["price"], "facets": ["kind", "price"], "limit": 1}
    reply = shop.rpc("match_rows", {"p_query": "oak thr", "p_options": options}, shop.anon_key)
    freshness = reply.json()["freshness"]
    assert freshness["fresh"]
    assert reply.json() == {
        "hits": [
            {
                "source": "public.items",
                "source_id": "7",
                "scope": None,
                "title": "Oak stool",
                "title_highlights": [[0, 3]],
                "snippet": "Solid oak, three legs.",
                "highlights": [[6, 9], [11, 16]],
                "row": {"price": 40},
            }
        ],
        "total": 1,
        "total_is_exact": True,
        "facets": {
            "kind": {"values": [{"value": "seating", "count": 1}], "more": 0},
            "price": {
                "values": [{"value": 40, "count": 1}],
                "more": 0,
                "min": 40,
                "max": 40,
                "sum": 40,
            },
        },
        "freshness": freshness,
    }
    assert page(shop.database.as_user(OWNER), "oak thr")["total"] == 2


def test_an_empty_query_lists_the_rows_in_order_of_their_keys(user):
    reply = page(user, " ", sources=ITEMS)
    assert titles(reply) == ["Oak stool", "Oak table", "Bench", "Lamp"]
    assert reply["hits"][0]["snippet"] == "Solid oak, three legs."
    assert titles(page(user, where={"kind": {"in": ["care", "tables"]}}, offset=1)) == [
        "Oiling oak",
        "Waxing oak",
    ]
    assert [hit["scope"] for hit in page(user, scopes=[2])["hits"]] == ["2"]


def test_no_match_is_an_empty_page_with_its_facets(user):
    reply = page(user, "zzzzqq", facets=["price"], order_by=[{"column": "price"}], select=["kind"])
    assert (reply["hits"], reply["total"]) == ([], 0)
    empty = {"values": [], "more": 0, "min": None, "max": None, "sum": None}
    assert reply["facets"] == {"price": empty}


@pytest.mark.parametrize("query", ["", "oak"])
def test_tables_are_sorted_and_counted_together(user, query):
    by_price = [{"column": "price", "descending": True}]
    reply = page(
        user, query, order_by=by_price, facets=["kind"], where={"kind": {"neq": "lighting"}}
    )
    assert titles(reply) == ["Oak table", "Oiling oak", "Oak stool", "Waxing oak", "Bench"]
    assert counts(reply["facets"]["kind"]) == [("care", 2), ("seating", 2), ("tables", 1)]
    by_finish = page(user, query, order_by=[{"column": "finish"}], limit=3)
    assert titles(by_finish) == ["Oak table", "Oak stool", "Bench"]


def test_a_filter_that_leaves_a_table_out_does_not_make_its_columns_unknown(user):
    options = {"facets": ["tags"], "select": ["tags"], "order_by": [{"column": "tags"}]}
    reply = page(user, "oak", where={"slug": "oil"}, **options)
    assert (titles(reply), reply["facets"]["tags"]["values"]) == (["Oiling oak"], [])


def test_facets_count_elements_references_and_dates(user):
    names = ["tags", "extras", "makers.name", "added", "serial"]
    facets = page(user, sources=ITEMS, facets=names)["facets"]
    assert counts(facets["tags"]) == [("wood", 2), ("small", 1)]
    assert counts(facets["extras"]) == [("felt", 2)]
    assert counts(facets["makers.name"]) == [("Sample joinery", 1)]
    assert (facets["added"]["min"], facets["added"]["max"]) == ("2026-01-01", "2026-03-01")
    assert facets["serial"]["sum"] == "9007199254740994"


def test_an_arrays_sum_has_every_element_although_a_row_counts_once(shop):
    owner = shop.database
    with owner.connection.transaction(force_rollback=True):
        owner.execute("alter table items add sizes int[]")
        owner.execute("update items set sizes = '{5,5,2,null}' where id in (7, 8)")
        sizes = page(owner, facets=["sizes"])["facets"]["sizes"]
        fives = page(owner, facets=["sizes"], facet_query="5")["facets"]["sizes"]
    assert (counts(sizes), sizes["sum"], fives["sum"]) == ([(2, 2), (5, 2)], 24, 20)


def test_a_json_facets_value_finds_its_rows_as_text_too(shop):
    owner = shop.database
    with owner.connection.transaction(force_rollback=True):
        owner.execute("""update items set extras = case id
            when 7 then '[38, -1.50, true]' when 8 then '[38, 9007199254740993, "07"]'
            when 9 then 'false' else '[7, "null", "1e999999"]' end::jsonb""")
        values = counts(page(owner, sources=ITEMS, facets=["extras"])["facets"]["extras"])
        assert len(values) == 9
        for value, count in values:
            text = str(value).lower()
            tests = [value, text, {"in": [text, "absent"]}, {"neq": text}]
            totals = [page(owner, where={"extras": test})["total"] for test in tests]
            assert totals == [count, count, count, 5 - count], value


def test_a_facets_values_can_be_limited_and_searched(user):
    kind = page(user, facets=["kind"], facet_limit=1, limit=0)["facets"]["kind"]
    assert (counts(kind), kind["more"]) == ([("care", 2)], 3)
    kind = page(user, facets=["kind"], facet_query="TING")["facets"]["kind"]
    assert counts(kind) == [("seating", 2), ("lighting", 1)]
    assert page(user, facets=["kind"], facet_query="%")["facets"]["kind"]["values"] == []


def test_a_long_text_is_cut_around_its_marks(user):
    (hit,) = page(user, "oak iron")["hits"]
    snippet = hit["snippet"]
    assert [snippet[start:end] for start, end in hit["highlights"]] == ["Oak", "iron"]
    assert snippet[0] == snippet[-1] == "…"
    assert len(snippet) <= 242
    assert f" {snippet[1:-1]} " in user.value("select description from items where id = 9")


def test_past_the_counting_limit_the_total_is_a_lower_bound_and_the_order_holds(shop, user):
    shop.database.execute("update groundwell.collections set max_counted_rows = 2")
    try:
        reply = page(user, order_by=[{"column": "price"}], limit=2)
    finally:
        shop.database.execute("update groundwell.collections set max_counted_rows = default")
    assert (reply["total"], reply["total_is_exact"]) == (3, False)
    assert titles(reply) == ["Lamp", "Waxing oak"]


def test_columns_are_live_and_changed_text_is_withheld(shop):
    owner = shop.database
    with owner.connection.transaction(force_rollback=True):
        owner.execute("update items set price = 1 where id = 8")
        owner.execute("update items set name = 'Pine stool', description = 'Pine.' where id = 7")
        found = page(owner, "oak", order_by=[{"column": "price"}])
        listed = page(owner, limit=1)
    assert titles(found) == ["Oak table", "Oak throne", "Bench"]
    assert (listed["hits"][0]["title"], listed["hits"][0]["snippet"]) == ("Pine stool", "")
    assert found["freshness"]["pending"] == listed["freshness"]["pending"] == 1


@pytest.mark.parametrize("query", ["", "oak"])
def test_a_locked_table_is_reported_and_never_taken_for_an_empty_one(shop, user, query):
    with shop.database.connection.transaction():
        shop.database.execute("lock items")
        reply = page(user, query)
        assert "it is locked" in refusal(page, user, query, sources=ITEMS)
        keys = "select * from match_keys('public.items', %s)"
        assert "it is locked" in refusal(user.execute, keys, [query])
    assert (reply["total"], reply["total_is_exact"]) == (2, False)
    assert "it is locked" in reply["freshness"]["degraded"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"facets": ["colour"]}, "the column 'colour', which facets names"),
        ({"order_by": [{"column": "1; drop"}]}, "the column '1; drop', which order_by names"),
        ({"select": ["colour"]}, "the column 'colour', which select names"),
        ({"order_by": [{"column": "place"}]}, "type point cannot be sorted"),
        ({"facets": ["place"]}, "type point cannot be sorted"),
        ({"order_by": [{"column": "added"}]}, "cannot be compared: date, boolean"),
        ({"facets": ["cost"]}, "may not select column cost"),
        ({"order_by": [{"column": "cost"}]}, "may not select column cost"),
        ({"facets": ["kind"] * 21}, "facets names 21 columns, over the limit of 20"),
        ({"offset": 1001}, "offset is 1001, over the limit of 1000"),
        ({"limit": 10**30}, "over the limit of 200"),
        ({"limit": "5"}, "not a whole number"),
        ({"offset": -1}, "not a whole number"),
        ({"facets": "kind"}, "Option facets"),
        ({"facets": [None]}, "Option facets"),
        ({"facet_query": 1}, "Option facet_query"),
        ({"order_by": ["price"]}, "Option order_by"),
        ({"order_by": [{}]}, "Option order_by"),
        ({"order_by": [{"column": "price", "ascending": False}]}, "Option order_by"),
        ({"order_by": [{"column": "price", "descending": "yes"}]}, "Option order_by"),
        ({"sort": "price"}, "There is no option 'sort'"),
        ({"match": "most"}, "Filter match"),
        ({"sources": ["items"]}, "not watched"),
    ],
)
def test_a_mistake_is_named(user, options, cause):
    for query in ("", "oak"):
        assert cause in refusal(page, user, query, **options)


def test_match_keys_joins_in_the_apps_own_sql(shop, user):
    joined = """select i.id from match_keys('public.items', %s, %s) k
        join items i on i.id = k.source_id::int order by k.score desc, i.id"""
    ranked = [int(hit["source_id"]) for hit in page(user, "oak", sources=ITEMS)["hits"]]
    assert user.column(joined, ["oak", None]) == ranked
    assert sorted(ranked) == [7, 8, 9]
    assert user.column(joined, ["", Jsonb({"where": {"kind": "seating"}})]) == [7, 9]
    assert sorted(user.column(joined, ["oak", Jsonb({"title_only": True})])) == [7, 8]
    assert sorted(user.column(joined, ["lamp bench", Jsonb({"match": "any"})])) == [9, 10]
    assert "no option 'limit'" in refusal(user.execute, joined, ["oak", Jsonb({"limit": 1})])
    guides = "select * from match_keys('public.guides', 'oak')"
    assert "may not select" in refusal(shop.database.as_anon().execute, guides)
    assert "must name its scopes" in refusal(shop.database.as_service().execute, guides)
    assert "not watched" in refusal(user.execute, "select * from match_keys(null, 'oak')")


@pytest.mark.parametrize("query", ["slats", "seats", "oak slats"])
def test_a_filter_only_takes_matches_away(user, query):
    """`slats` and `seats` are one typo apart, and in rows of different kinds."""
    everything = page(user, query, sources=ITEMS, facets=["kind"])
    assert everything["total"]
    for value in ("seating", "tables"):
        filtered = page(user, query, sources=ITEMS, where={"kind": value})
        assert filtered["total"] == dict(counts(everything["facets"]["kind"])).get(value, 0)


def test_a_filtered_page_corrects_typos_and_can_refuse_to_split_a_phrase(user):
    seating = {"sources": ITEMS, "where": {"kind": "seating"}}
    assert titles(page(user, "stoool", **seating)) == ["Oak stool"]
    assert titles(page(user, '"stool oak"', **seating)) == ["Oak stool"]
    assert titles(page(user, '"stool three"', typos=False, **seating)) == []


def test_a_row_with_the_words_in_different_chunks_needs_no_correction(database):
    database.execute(
        """create table books (id int primary key, body text);
        select groundwell.watch('books', content_column => 'body');
        insert into books values (1, E'angles\\ndemons\\n'), (2, 'angels and demons')"""
    )
    index_all(database)
    assert database.column("select source_id from match_keys('public.books', 'angles demons')") == [
        "1"
    ]
