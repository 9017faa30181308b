"""`where` chooses the rows that plain SQL would, as the same user."""

import json
import random

import psycopg
import pytest
from psycopg import sql

from tests.support import crm
from tests.support.commits import index_all

DEALS = ["public.deals"]
JOINED = "deals d left join companies c on c.id = d.company_id"
ODD = 'odd "name" %s'
VALUES = {
    "stage": ["open", "won", "lost"],
    "amount": [100.5, 402, 1000],
    "seats": [1, 3, 2**40],
    "code": ["ab", "abc", "abcd"],
    "closed_at": ["2026-01-21", "2026-03-02T00:00:00Z"],
    "is_hot": [True, False],
    ODD: ["it's", "$1; --", "%s"],
    "companies.city": ["Oslo", "Lima"],
    "company_id.city": ["Oslo"],
}
CONTAINED = {"tags": [["x"], ["y", 'a "b", c'], []], "details": [{"tier": 1}, {}]}
MEMBERSHIP = [
    ("x", "@> '{x}'"),
    ({"neq": "y"}, "@> '{y}' = false"),
    ({"in": ["x", 'a "b", c']}, "&& array['x', 'a \"b\", c']"),
]
OPERATORS = {"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}


@pytest.fixture(scope="module")
def database(databases):
    with databases.migrated() as database:
        database.execute(crm.SCHEMA + crm.ROWS)
        index_all(database)
        yield database


def matches(database, limit=200, **filters):
    return database.as_user(crm.MEMBER).rows(
        "select * from match_hybrid('knowledge', null, 'renewal', null, %s, %s)",
        [limit, json.dumps(filters)],
    )


def ids(database, limit=200, **filters):
    return sorted(int(row["source_id"]) for row in matches(database, limit, **filters))


def literal(value):
    return sql.Literal(value).as_string()


def comparison(chance):
    """A filter on one column, and the same in SQL."""
    name = chance.choice([*VALUES, *CONTAINED])
    column = "c.city" if "." in name else sql.Identifier("d", name).as_string()
    if (kind := chance.random()) < 0.15:
        test, text = chance.choice([(None, "is null"), ({"neq": None}, "is not null")])
    elif name == "tags" and kind < 0.7:
        test, text = chance.choice(MEMBERSHIP)
    elif name in CONTAINED:
        value = chance.choice(CONTAINED[name])
        test = {"contains": value}
        text = f"@> {literal(value if name == 'tags' else json.dumps(value))}"
    elif kind < 0.35:
        values = chance.choices(VALUES[name], k=2)
        test, text = {"in": values}, f"in ({', '.join(map(literal, values))})"
    else:
        operator, value = chance.choice([*OPERATORS, None]), chance.choice(VALUES[name])
        test = {operator: value} if operator else value
        text = f"{OPERATORS[operator or 'eq']} {literal(value)}"
    return {name: test}, f"{column} {text}"


def condition(chance, depth):
    kind = chance.choice(["column", "not", "or", "and", "both"]) if depth else "column"
    if kind == "column":
        return comparison(chance)
    (one, one_sql), (other, other_sql) = condition(chance, depth - 1), condition(chance, depth - 1)
    if kind == "not":
        return {"not": one}, f"not ({one_sql})"
    if kind == "both":
        return (
            (one, one_sql)
            if one.keys() & other
            else (one | other, f"({one_sql}) and ({other_sql})")
        )
    return {kind: [one, other]}, f"({one_sql}) {kind} ({other_sql})"


def test_random_filters_choose_the_rows_that_plain_sql_does(database):
    chance, sizes = random.Random(14), set()
    for _ in range(80):
        where, text = condition(chance, chance.randrange(4))
        expected = database.as_user(crm.MEMBER).column(
            f"select d.id from {JOINED} where {text} order by id"
        )
        assert ids(database, where=where, sources=DEALS) == expected, where
        # A small page is full too, however few rows pass.
        page = ids(database, 3, where=where, sources=DEALS)
        assert len(page) == min(3, len(expected))
        assert set(page) <= set(expected)
        sizes.add(len(expected))
    assert len(sizes) > 25


@pytest.mark.parametrize(
    ("where", "text"),
    [
        ({"not": {"companies.city": "Oslo"}}, "c.city = 'Lima'"),
        ({"not": {"not": {"companies.city": "Oslo"}}}, "c.city = 'Oslo'"),
        ({"companies.city": None}, "d.company_id is null or d.company_id in (3, 4)"),
        ({"not": {"companies.city": None}}, "d.company_id in (1, 2)"),
        ({"tags": ["x"]}, "tags = '{x}'"),
        *[({"tags": test}, f"tags {text}") for test, text in MEMBERSHIP],
    ],
    ids=str,
)
def test_nulls_through_a_foreign_key_and_single_values_against_arrays(database, where, text):
    expected = database.as_user(crm.MEMBER).column(
        f"select d.id from {JOINED} where {text} order by id"
    )
    assert ids(database, where=where, sources=DEALS) == expected != []


def test_a_single_value_is_looked_for_in_a_json_array(database):
    database.execute("""update deals set details = case id
        when 1 then '["a", 5]' when 3 then '"a"' when 4 then '["b"]' else '{"a": 5}' end::jsonb
        where id in (1, 3, 4, 6)""")
    for test, expected in [
        ("a", [1, 3]),
        ({"neq": "a"}, [4, 6]),
        ({"in": [5, "b"]}, [1, 4]),
        ({"in": [["a"], ["b"]]}, [4]),
    ]:
        assert ids(database, where={"details": test, "id": {"lt": 7}}) == expected


def test_a_change_to_a_filtered_column_shows_at_once_and_indexes_nothing(database):
    assert ids(database, where={"seats": 99}) == []
    database.execute("update deals set seats = 99 where id = 3")
    assert ids(database, where={"seats": 99}) == [3]
    assert database.value("select count(*) from groundwell.changes") == 0


def test_a_table_without_the_column_is_left_out(database):
    assert {row["source"] for row in matches(database)} == {"public.deals", "public.remarks"}
    assert [row["source"] for row in matches(database, where={"mood": "calm"})] == [
        "public.remarks"
    ] * 2


def test_a_tables_own_name_lets_one_filter_cover_it_and_its_children(database):
    database.execute("""alter table remarks add deal_id int references deals;
        update remarks set deal_id = case id when 1 then 1 when 2 then 3 end""")
    found = matches(database, where={"deals.stage": "won", "deals.id": {"lt": 10}})
    assert sorted((row["source"], row["source_id"]) for row in found) == [
        ("public.deals", "1"),
        ("public.deals", "9"),
        ("public.remarks", "1"),
    ]


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {"seats": 1}


@pytest.mark.parametrize(
    ("where", "status", "cause"),
    [
        ({"colour": "red"}, 400, "has the column 'colour'"),
        ({"stage": "won", "mood": "calm"}, 400, "all of the columns 'mood', 'stage'"),
        ({"1=1) or (true": 1}, 400, "has the column"),
        ({"ctid": "(0,1)"}, 400, "has the column 'ctid'"),
        ({"seats": "many"}, 400, 'seats of public.deals (integer) cannot hold "many"'),
        ({"stage": {"in": ["won", "wan"]}}, 400, "(stage) cannot hold"),
        ({"stage": ["won"]}, 400, "cannot be compared with"),
        ({"seats": {"gt": None}}, 400, "cannot be compared with null"),
        ({"seats": {"in": 1}}, 400, "in takes a list"),
        ({"seats": {"like": 1}}, 400, "no operator 'like'"),
        ({"seats": {}}, 400, "has no operator"),
        ({"seats": {"contains": 1}}, 400, "does not take the operator contains"),
        ({"tags": {"gt": "x"}}, 400, "is an array, so gt cannot compare it with one value"),
        ({"tags": {"in": "x"}}, 400, "in takes a list"),
        ({"place": "(1,1)"}, 400, "(point) does not take the operator eq"),
        ({"or": {"seats": 1}}, 400, "or takes a list"),
        ({"not": [1]}, 400, "not a JSON object"),
        ("seats = 1", 400, "Filter where"),
        (nested(8), 400, "limit of 8 levels"),
        ({"or": [{"seats": 1, "code": "a"}] * 51}, 400, "limit of 100 conditions"),
        ({"seats": {"in": [1] * 1001}}, 400, "at most 1,000 values"),
        ({"code": "x" * 100_000}, 400, "limit of 100,000 bytes"),
        ({"margin": 1}, 403, "column margin of public.deals"),
        ({"not": {"margin": None}}, 403, "column margin of public.deals"),
        ({"company_id.revenue": 1}, 403, "column revenue of public.companies"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_filter_is_refused_with_its_cause(database, where, status, cause):
    with pytest.raises(psycopg.Error) as refusal:
        matches(database, where=where)
    assert refusal.value.sqlstate == f"PT{status}"
    assert cause in refusal.value.diag.message_primary
    assert "margin" not in refusal.value.diag.message_hint


def test_two_foreign_keys_to_one_table_must_be_told_apart(database):
    with pytest.raises(psycopg.Error, match=r"from_id\.city or to_id\.city"):
        matches(database, sources=["public.remarks"], where={"companies.city": "Oslo"})


def test_a_misspelt_source_is_refused(database):
    with pytest.raises(psycopg.Error, match="'deals', which is not watched"):
        matches(database, sources=["deals"])
