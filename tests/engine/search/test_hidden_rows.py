"""Two databases that differ only in rows that the caller cannot select give the same replies."""

import json
import random
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.api import Api
from tests.support.commits import optimize
from tests.support.providers import FakeOpenAI, bag_of_words
from tests.support.views import shrink_small_views

ME, OTHER = (f"00000000-0000-4000-8000-00000000000{n}" for n in (1, 2))
MODEL = "openai:text-embedding-3-small@32"
SCHEMA = """
delete from groundwell.recipes;
create table notes (id int primary key, team text, owner uuid, title text, body text, day date);
create table posts (like notes including all);
create table files (like notes including all);
do $$ declare t text; begin
  foreach t in array '{notes,posts,files}'::text[] loop
    execute format('alter table %1$s enable row level security; create index on %1$s (team);
      grant select on %1$s to authenticated;
      create policy own on %1$s using (owner = auth.uid())', t);
  end loop;
end $$;
select groundwell.watch('notes', 'knowledge', 'team', 'body', 'title', date_column => 'day');
select groundwell.watch(
  'posts', 'knowledge', 'team', 'body', date_column => 'day', thread_column => 'title');
select groundwell.watch('files', 'code', 'team', 'body', 'title');
select groundwell.define_recipe('pair', scoped => false,
  topics => '[{"name": "a", "query": "harbour lantern"}, {"name": "b", "query": "copper melon"}]');
"""
SHARED = [
    "harbour",
    "lantern",
    "copper",
    "meadow",
    "martina",
    "walnut",
    "ferry",
    "ledger",
    "thimble",
    "orchard",
    "gable",
]
# Each is a completion, a near spelling, a join, a half or the outside of a word in QUERIES.
SECRET = [
    "melon",
    "marina",
    "marinas",
    "harbourside",
    "lanterns",
    "copperferry",
    "wal",
    "nut",
    "headphones",
    "lodger",
]
QUERIES = [
    "harbour",
    "marina",
    "melon",
    "harbour mel",
    "har lan",
    "copper ferry",
    "walnut",
    "phones",
    "imble",
    "ledgar orchard",
    "harbour -lantern",
    '"copper meadow"',
    "what does the harbour ledger say about the melon and the walnut in the orchard gable",
]
OPTIONS = [
    {},
    {"prefix": True, "highlight": True},
    {"prefix": True, "match": "all"},
    {"titleOnly": True},
    {"groupBy": "row", "select": ["day"]},
    {"limit": 3, "offset": 6},
    {"preferRecent": True, "where": {"day": {"gt": "2026-03-10"}}},
    {"mode": "vector"},
]


def row(chance, table, number, owner, words):
    def phrase(least, most):
        return " ".join(chance.choices(words, k=chance.randint(least, most)))

    title, body = phrase(1, 3), phrase(3, 12)
    if table == "files":
        name, called = chance.sample(words, 2)
        title = f"{chance.choice(words)}/{name}_{number}.py"
        body = f'def {name}():\n    """{body}"""\n    return {called}()\n'
    elif table == "posts":
        title = chance.choice(SHARED[:3])
    elif number % 9 == 0:
        body = "\n\n".join(f"{phrase(40, 60)}." for _ in range(6))
    team = chance.choice("ab" if owner == ME else "abc")
    day = f"2026-03-{chance.randint(1, 28):02}"
    return {"id": number, "team": team, "owner": owner, "title": title, "body": body, "day": day}


def insert(database, table, rows):
    statement = f"insert into {table} select * from json_populate_recordset(null::{table}, %s)"
    database.execute(statement, [json.dumps(rows)])


@contextmanager
def twins(databases, hidden_rows, visible_rows):
    """Two APIs with the same visible rows. Only the second has the hidden ones."""
    with ExitStack() as stack:
        provider = stack.enter_context(FakeOpenAI())
        apis = []
        for has_hidden in (False, True):
            database = stack.enter_context(databases.migrated())
            api = stack.enter_context(Api(database, cron=False, **provider.settings))
            api.set_model(MODEL)
            database.execute(SCHEMA)
            for table, rows in visible_rows.items():
                rows = rows + (hidden_rows.get(table, []) if has_hidden else [])
                insert(database, table, sorted(rows, key=lambda each: each["id"]))
            api.wait_until_idle()
            optimize(database)
            api.stop_waking()
            apis.append(api)
        yield apis


@pytest.fixture(scope="module")
def small(databases):
    chance, tables = random.Random(23), ("notes", "posts", "files")
    visible = {t: [row(chance, t, 9 * n + n % 5, ME, SHARED) for n in range(24)] for t in tables}
    hidden = {
        t: [row(chance, t, n, OTHER, SHARED[:5] + SECRET) for n in range(300) if n % 9 > 4]
        for t in tables
    }
    with twins(databases, hidden, visible) as apis:
        # A hidden backlog, longer than a large view would check.
        backlog = [row(chance, "notes", 1001 + 9 * n, OTHER, SECRET) for n in range(1100)]
        insert(apis[1].database, "notes", backlog)
        yield apis


def assert_same_route(apis, route, body):
    alone, beside = (api.post(route, body, api.token(ME)) for api in apis)
    assert alone.status_code in (200, 404), alone.text
    assert beside.json() == alone.json(), (route, body)
    return alone.json()


def assert_same_sql(apis, query, arguments=None):
    alone, beside = (api.database.as_user(ME).rows(query, arguments) for api in apis)
    assert beside == alone, (query, arguments)
    return alone


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_a_small_view_searches_as_if_no_other_row_existed(small, mode):
    chance, hits = random.Random(mode), 0
    for query in QUERIES:
        for options in [OPTIONS[1], *chance.sample(OPTIONS, 2)]:
            scope = chance.choice([{}, {"contractId": "a"}, {"scopes": ["b", "c"]}])
            body = {"query": query, "mode": mode} | options | scope
            hits += len(assert_same_route(small, "assemble-context/search", body)["hits"])
        code = {"query": query, "mode": mode, "projectId": "a", "prefix": True}
        hits += len(assert_same_route(small, "assemble-context/search", code)["hits"])
    assert hits > 200


def test_a_small_view_gets_its_own_corrections(small):
    body = {"query": "marina", "mode": "keyword"}
    [first, *_] = assert_same_route(small, "assemble-context/search", body)["hits"]
    assert "martina" in first["path"] + first["text"]


def test_every_other_read_route_is_the_same(small):
    own = "select title from files where owner = %s and team = 'a' order by id limit 1"
    path = small[0].database.value(own, [ME])
    code = {"projectId": "a"}
    for route, body in [
        ("", {"recipe": "pair"}),
        ("", {"query": "harbour melon", "contractId": "a"}),
        ("/recipes", {}),
        ("/status", {}),
        ("/status", {"contractId": "c"}),
        ("/status", code),
        ("/architecture", code),
        ("/file-summary", code | {"path": path}),
        ("/source", code | {"path": path}),
        ("/source", code | {"path": "melon/melon.py"}),
        ("/source", code | {"qualifiedName": "melon"}),
        ("/references", code | {"name": "harbour"}),
        ("/references", code | {"name": "melon"}),
        ("/grep", code | {"pattern": "mar"}),
        ("/files", code),
        ("/calls", code | {"name": "copper"}),
        ("/why", code | {"query": "harbour melon", "path": path}),
        ("/why", {"query": "marina ferry", "source": "public.notes", "sourceId": 10}),
    ]:
        assert_same_route(small, f"assemble-context{route}", body)


def test_every_read_rpc_is_the_same(small):
    vector = json.dumps(bag_of_words("harbour melon", 32))
    for query in QUERIES:
        for collection, embedding in [("knowledge", None), ("knowledge", vector), ("code", vector)]:
            search = """select * from match_hybrid(%s, null, %s, %s, 30, '{"prefix": true}')"""
            assert_same_sql(small, search, [collection, query, embedding])
        assert_same_sql(small, "select * from match_code_entities('a', %s)", [query])
        assert_same_sql(small, "select * from match_keys('public.notes', %s)", [query])
        page = """select match_rows(%s, '{"sources": ["public.notes"], "facets": ["team"]}')"""
        assert_same_sql(small, page, [query])
        filtered = """select * from match_keys('public.notes', %s, '{"where": {"team": "a"}}')"""
        assert_same_sql(small, filtered, [query])
    for query in (
        f"select * from match_knowledge('{vector}', -1, 20, 'a')",
        f"select * from match_code_chunks('{vector}', -1, 20, 'a')",
        "select * from groundwell_list_scopes('knowledge')",
        "select index_status('knowledge', 'a')",
        "select * from compass_knowledge order by id",
        "select * from code_embeddings order by id",
    ):
        assert assert_same_sql(small, query)


def test_in_a_large_view_a_hidden_rare_word_changes_nothing_even_if_planted(databases):
    chance = random.Random(24)
    visible = [row(chance, "notes", 9 * n + 1, ME, SHARED) | {"team": "a"} for n in range(180)]
    # The caller plants a guess, to see whether its weight shows that another row has it.
    visible[0]["body"] += " melon"
    # The hidden row's other words are rare too: common ones count, though only rounded.
    hidden = [row(chance, "notes", 2, OTHER, SECRET) | {"team": "a", "body": " ".join(SECRET)}]
    with twins(databases, {"notes": hidden}, {"notes": visible}) as apis:
        for api in apis:
            shrink_small_views(api.database)
        for query in QUERIES:
            for options in OPTIONS[:4]:
                body = {"query": query, "mode": "keyword", "limit": 5} | options
                assert_same_route(apis, "assemble-context/search", body)
