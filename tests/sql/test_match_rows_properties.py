"""Totals, facets, sums and sorted pages equal those of plain SQL that the same user runs."""

import json
import random
import uuid
from decimal import Decimal
from functools import partial

import pytest
from psycopg.types.json import Jsonb, set_json_loads

from tests.support.api import Api

SEED = 25
# No word is a prefix, a stem or a misspelling of another, so plain SQL can tell what matches.
WORDS = ["amber", "basalt", "cobalt", "dune", "fjord", "glacier", "harbour", "juniper"]
USERS = [uuid.UUID(int=number) for number in range(1, 4)]
# More rows than a small view holds, so that the policies give views of both sizes.
ROWS = {"parts": 2400, "kits": 200}
SCHEMA = """
create table brands (id int primary key, name text, tier int);
insert into brands select n, 'brand ' || n, n % 3 from generate_series(1, 9) n;
create table parts (
  id int primary key, title text, body text, owner uuid, level int not null, kind text,
  price numeric, tags text[], brand_id int references brands);
create table kits (like parts including all, foreign key (brand_id) references brands);
alter table kits alter price type int;
alter table parts enable row level security;
alter table kits enable row level security;
alter table brands enable row level security;
grant select on parts, kits, brands to authenticated;
select groundwell.watch(t, content_column => 'body', title_column => 'title')
from unnest('{parts,kits}'::regclass[]) t;
"""
POLICIES = [
    "true",
    "level > 0",
    "owner = auth.uid()",
    "owner = auth.uid() or level >= 5",
    "kind is distinct from 'bolt' or owner = auth.uid()",
    "brand_id in (select id from brands)",
    "id % 97 = 0",
    "false",
]
FILTERS = [
    ({}, "true"),
    ({"kind": "nut"}, "kind = 'nut'"),
    ({"price": {"gte": 20, "lt": 70}}, "price >= 20 and price < 70"),
    ({"tags": {"in": ["a", "b"]}}, "tags && '{a,b}'"),
    ({"or": [{"kind": None}, {"level": {"gt": 6}}]}, "(kind is null or level > 6)"),
    ({"not": {"brands.name": "brand 3"}}, "\"brands.name\" <> 'brand 3'"),
]
SORTS = ["price", "kind", "level", "brands.name"]
FACETS = ["kind", "price", "tags", "brands.name"]


@pytest.fixture(scope="module")
def database(databases):
    draw = random.Random(SEED)

    def perhaps(value):
        return value if draw.random() < 0.85 else None

    with databases.migrated() as database, Api(database, cron=False) as api:
        database.execute(SCHEMA)
        for table, count in ROWS.items():
            with database.connection.cursor().copy(f"copy {table} from stdin") as copy:
                for key in range(1, count + 1):
                    texts = [" ".join(draw.sample(WORDS, length)) for length in (1, 3)]
                    owner, level = draw.choice(USERS), draw.randrange(10)
                    cents = Decimal(draw.randrange(4)) / 4 if table == "parts" else 0
                    optional = (
                        draw.choice(["bolt", "nut", "washer", f"rare {key % 40}"]),
                        draw.randrange(100) + cents,
                        draw.choices("abcde", k=draw.randrange(4)),
                        draw.randrange(1, 10),
                    )
                    copy.write_row([key, *texts, owner, level, *map(perhaps, optional)])
        api.wait_until_idle(120)
        yield database


def matching_sql(tables, words, match, condition):
    holds = [f"(title || ' ' || body) ~ '{word}'" for word in words] or ["true"]
    rows = " union all ".join(
        f"""select {place} as place, 'public.{table}' as source, t.*, b.name as "brands.name"
        from {table} t left join brands b on b.id = t.brand_id"""
        for place, table in enumerate(tables)
    )
    wanted = (" and " if match == "all" else " or ").join(holds)
    return f"select * from ({rows}) r where ({wanted}) and {condition}"


def plain_facet(user, name, limit):
    value = "unnest(tags)" if name == "tags" else f'"{name}"'
    values = user.rows(
        f"""select value, count(*)
        from (select distinct source, id, {value} as value from matching) v
        where value is not null group by 1 order by 2 desc, 1"""
    )
    facet = {"values": values[:limit], "more": len(values[limit:])}
    if name == "price":
        facet |= user.rows("select min(price), max(price), sum(price) from matching")[0]
    return facet


def check_a_request(user, draw):
    tables = draw.choice([["parts"], ["kits"], ["parts", "kits"]])
    words, match = draw.sample(WORDS, draw.randrange(3)), draw.choice(["all", "any"])
    (where, condition), query = draw.choice(FILTERS), " ".join(words)
    sorts = {name: draw.random() < 0.5 for name in draw.sample(SORTS, draw.randrange(3))}
    choosing = {"where": where, "match": match}
    options = choosing | {
        "sources": [f"public.{table}" for table in tables],
        "order_by": [{"column": name, "descending": down} for name, down in sorts.items()],
        "facets": draw.sample(FACETS, draw.randrange(4)),
        "facet_limit": draw.choice([3, 1000]),
        "select": ["price", "brands.name"],
        "limit": draw.choice([0, 7, 50]),
        "offset": draw.choice([0, 0, 20, 400]),
    }
    reply = user.value("select match_rows(%s, %s)", [query, Jsonb(options)])
    context = (query, options)

    user.execute("drop table if exists matching")
    user.execute(f"create temp table matching as {matching_sql(tables, words, match, condition)}")
    total = user.value("select count(*) from matching")
    assert (reply["total"], reply["total_is_exact"]) == (total, True), context
    facets = {name: plain_facet(user, name, options["facet_limit"]) for name in options["facets"]}
    assert reply["facets"] == facets, context

    scores = {}
    for table in tables:
        call = "select * from match_keys(%s, %s, %s)"
        keys = user.execute(call, [f"public.{table}", query, Jsonb(choosing)]).fetchall()
        wanted = user.column("select id::text from matching where source = %s", [f"public.{table}"])
        assert sorted(key for key, _ in keys) == sorted(wanted), context
        scores = dict(keys)

    order = "".join(f'"{n}" {"desc" if down else "asc"} nulls last, ' for n, down in sorts.items())
    rows = user.rows(
        f"select * from matching order by {order} (%s ->> id::text)::float8 desc, place, id",
        [Jsonb(scores if len(tables) == 1 else {})],
    )
    expected = rows[options["offset"] :][: options["limit"]]
    by_key = {(row["source"], str(row["id"])): row for row in rows}
    found = [by_key.pop((hit["source"], hit["source_id"])) for hit in reply["hits"]]
    if words and len(tables) > 1:
        # Compare only the sorted columns, since ties across two tables may come in either order.
        assert [[row[n] for n in sorts] for row in found] == [
            [row[n] for n in sorts] for row in expected
        ], context
    else:
        assert found == expected, context
    for hit, row in zip(reply["hits"], found, strict=True):
        assert (hit["title"], hit["snippet"]) == (row["title"], row["body"])
        assert hit["row"] == {name: row[name] for name in options["select"]}
    return total


def test_a_page_equals_plain_sql_under_random_policies_and_filters(database):
    draw, totals = random.Random(SEED), []
    for policy in POLICIES:
        policies = {
            "parts": policy,
            "kits": draw.choice(POLICIES),
            "brands": draw.choice(["true", "tier > 0", "tier = 0"]),
        }
        for table, using in policies.items():
            database.execute(f"drop policy if exists drawn on {table}")
            database.execute(f"create policy drawn on {table} using ({using})")
        for _ in range(12):
            user = database.as_user(draw.choice(USERS))
            set_json_loads(partial(json.loads, parse_float=Decimal), user.connection)
            totals.append(check_a_request(user, draw))
    assert min(totals) == 0
    assert max(totals) > 2000


@pytest.mark.parametrize("policy", ["true", "level > 0", "id % 7 > 0"])
def test_past_the_counting_limit_the_best_rows_still_come_first(database, policy):
    database.execute("drop policy if exists drawn on parts")
    database.execute(f"create policy drawn on parts using ({policy})")
    user, call = database.as_user(USERS[0]), "select match_rows('amber dune', %s)"
    options = {"sources": ["public.parts"], "match": "any", "facets": ["level"]}
    by_price = options | {"order_by": [{"column": "price"}]}
    whole = [user.value(call, [Jsonb(each)]) for each in (options, by_price)]
    database.execute("update groundwell.collections set max_counted_matches = 300")
    try:
        cut, cut_by_price = [user.value(call, [Jsonb(each)]) for each in (options, by_price)]
    finally:
        database.execute("update groundwell.collections set max_counted_matches = default")
    assert whole[0]["total"] > 1000
    assert (cut["total"], cut["total_is_exact"]) == (301, False)
    assert sum(each["count"] for each in cut["facets"]["level"]["values"]) == 301
    assert cut["hits"] == whole[0]["hits"]
    assert cut_by_price == whole[1]
