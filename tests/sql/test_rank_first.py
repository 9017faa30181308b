"""Ranking before the access check gives what listing the caller's rows first would."""

import json
import random
from contextlib import contextmanager

import pytest

from tests.support.commits import index_all, optimize
from tests.support.views import shrink_small_views

ROWS = 3000
WORDS = [f"w{number}x" for number in range(60)]
USER = "00000000-0000-4000-8000-000000000001"
TABLE = """
create table notes (id int primary key, team int, body text, secrecy float8, kind text,
  path text generated always as (id || '.txt') stored);
create index on notes (team);
alter table notes enable row level security;
grant select on notes to authenticated, service_role;
create function clearance() returns float8 language sql stable security definer
  return (auth.jwt() ->> 'clearance')::float8;
select groundwell.watch('notes', '{}', 'team', 'body', 'path', source_type_column => 'kind');
"""
POLICIES = [
    "secrecy < (select clearance())",
    "secrecy < clearance() and team <> 2",
    # This policy hides exactly the rows that would rank best.
    "secrecy < clearance() and body not like '%w0x%'",
]
# Overrides two functions, so that every search of a large view lists the caller's rows and scans
# them.
LIST_FIRST = """
create or replace function groundwell.lists_first(
  p_question groundwell.question, p_view groundwell.caller_view, p_query groundwell.query
) returns boolean return true;
create or replace function groundwell.possible_documents(
  p_question groundwell.question, p_query groundwell.query, p_scope_ids integer[], p_most bigint
) returns bigint[] return null::bigint[];
"""
VECTORS = """
select setseed(0.5);
select groundwell.set_model(collection, 'openai:m@8') from groundwell.watches
where source = 'notes'::regclass;
delete from groundwell.embedding_jobs;
insert into groundwell.vectors (text_hash, scope_id, model_id, embedding)
select text_hash, scope_id, m.id, l2_normalize(array(
  select random() - 0.5 from generate_series(1, 8) where text_hash is not null)::halfvec)
from (select distinct scope_id, text_hash from groundwell.chunks order by 1, 2) c,
  groundwell.models m;
"""


def text(chance):
    lines = chance.choice([1, 1, 1, 1, 2])
    weights = [1 / (place + 3) for place in range(len(WORDS))]
    return "\n".join(
        " ".join(chance.choices(WORDS, weights, k=chance.randint(2, 9))) for _ in range(lines)
    )


def write(database, chance, ids):
    rows = [
        {"id": n, "team": n % 3, "body": text(chance), "secrecy": chance.random()}
        | {"kind": "rare" if n % 50 == 0 else "usual"}
        for n in ids
    ]
    database.execute(
        """insert into notes select id, team, body, secrecy, kind
           from json_populate_recordset(null::notes, %s)
           on conflict (id) do update set body = excluded.body""",
        [json.dumps(rows)],
    )


@contextmanager
def filled(databases, collection):
    """Segments with dead entries, chunks that are not posted, and writes that are pending."""
    chance = random.Random(1)
    with databases.migrated() as database:
        database.execute(TABLE.format(collection))
        for ids in (range(ROWS - 700), range(ROWS - 700, ROWS), chance.sample(range(ROWS), 90)):
            write(database, chance, ids)
            index_all(database, collection)
            optimize(database)
        database.execute(VECTORS)
        write(database, chance, chance.sample(range(ROWS), 60))
        database.execute("select groundwell.drain_changes()")
        write(database, chance, chance.sample(range(ROWS), 60))
        database.execute("delete from notes where id % 41 = 0; analyze")
        shrink_small_views(database)
        yield database


@pytest.fixture(scope="module")
def notes(databases):
    with filled(databases, "knowledge") as database:
        yield database


@pytest.fixture(scope="module")
def files(databases):
    with filled(databases, "code") as database:
        yield database


@contextmanager
def policy(database, condition):
    database.execute(f"create policy own on notes to authenticated using ({condition})")
    yield
    database.execute("drop policy own on notes")


def random_search(chance, collection):
    scope, filters = chance.choice(
        [("1", {}), ("1", {"source_type": "rare"}), (None, {}), (None, {"scopes": [0, 2]})]
    )
    query = " ".join(chance.sample(WORDS[:20], chance.randint(1, 4)))
    vector = chance.choice([None, json.dumps([chance.uniform(-1, 1) for _ in range(8)])])
    return [collection, scope, query, vector, json.dumps(filters)]


@pytest.mark.parametrize("condition", POLICIES)
@pytest.mark.parametrize("collection", ["knowledge", "code"])
def test_rank_first_and_list_first_give_the_same_rows(request, collection, condition):
    database = request.getfixturevalue("files" if collection == "code" else "notes")
    chance = random.Random(condition)
    search = "select source_id, score from match_hybrid(%s, %s, %s, %s, p_filters => %s)"
    for clearance in (1, 0.5, 0.1, 0.01):
        searches = [random_search(chance, collection) for _ in range(4)]
        answers = []
        for setup in ("", LIST_FIRST):
            with database.connection.transaction(force_rollback=True):
                database.execute(
                    f"""{setup} create policy own on notes using ({condition});
                    set local role authenticated;
                    set local request.jwt.claims = '{{"clearance": {clearance}}}'"""
                )
                visible = set(database.column("select id::text from notes"))
                answers.append([database.execute(search, asked).fetchall() for asked in searches])
        for asked, ranked, listed in zip(searches, *answers, strict=True):
            assert ranked == listed, asked
            assert {key for key, _ in ranked} <= visible
            assert len(ranked) == 10 or clearance < 0.5 or "source_type" in asked[-1]


def test_a_search_reads_few_of_the_apps_rows(notes):
    with notes.connection.transaction():
        notes.execute("set local enable_seqscan = off")
        before = notes.rows_read("notes")
        assert notes.execute("select from match_hybrid('knowledge', '1', 'w1x')").rowcount == 10
        assert notes.rows_read("notes") - before < ROWS / 6


def test_freshness_and_status_count_the_callers_pending_rows_alone(notes):
    waiting = """select array_agg(k::int) from (
      select source_key from groundwell.jobs
      union select unnest(source_keys) from groundwell.changes
    ) queued (k)"""
    with policy(notes, POLICIES[0]):
        for clearance in (1, 0.3, 0):
            user = notes.as_user(USER, clearance=clearance)
            total, pending = user.execute(
                "select count(*), count(*) filter (where id = any(%s)) from notes where team = 1",
                [notes.value(waiting)],
            ).fetchone()
            found = user.value("select groundwell_search('knowledge', '1', 'w1x', p_limit => 5)")
            status = user.value("select index_status('knowledge', '1')")
            assert (found["freshness"]["pending"], found["freshness"]["capped"]) == (pending, False)
            assert (status["total"], status["indexed"]) == (total, total - pending)
            assert status["indexed"] <= status["chunks"] <= 2 * status["indexed"]


def test_a_huge_backlog_is_capped_but_not_for_a_caller_with_few_rows(database):
    database.execute(TABLE.format("knowledge"))
    database.execute(
        f"""create policy own on notes using ({POLICIES[0]});
            insert into notes select n, 1, 'text', n / 3000.0 from generate_series(0, 2999) n"""
    )

    def freshness(clearance):
        user = database.as_user(USER, clearance=clearance)
        found = user.value("select groundwell_search('knowledge', '1', 'text', p_limit => 5)")
        return [found["freshness"][name] for name in ("fresh", "capped", "pending")]

    assert freshness(1)[:2] == [False, True]
    assert freshness(0.01) == [False, False, 30]
    assert freshness(0) == [True, False, 0]
    assert database.value("select index_status('knowledge', '1')")["pending"] == 3000


def test_a_key_that_bypasses_policies_must_name_its_scopes(notes):
    search = "select count(*) from match_hybrid('knowledge', null, 'w1x', p_filters => %s)"
    assert notes.as_service().value(search, ["{}"]) == 0
    assert notes.as_service().value(search, ['{"scopes": "all"}']) == 10


def test_naming_another_tenants_scope_changes_no_score(notes):
    search = "select score from match_hybrid('knowledge', null, 'w1x w7x w9x', p_filters => %s)"
    with policy(notes, "team = 1"):
        user = notes.as_user(USER)
        assert user.column(search, ['{"scopes": [1]}']) == user.column(
            search, ['{"scopes": "all"}']
        )
