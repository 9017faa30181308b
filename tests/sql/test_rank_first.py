"""Ranking before the access check gives what listing the caller's rows first would."""

import json
import random
from contextlib import contextmanager

import pytest

from tests.support.commits import index_all, optimize

ROWS = 3000
WORDS = [f"w{number}x" for number in range(60)]
USER = "00000000-0000-4000-8000-000000000001"
TABLE = """
create table notes (id int primary key, team int, body text, secrecy float8, kind text);
create index on notes (team);
alter table notes enable row level security;
grant select on notes to authenticated, service_role;
create function clearance() returns float8 language sql stable security definer
  return (auth.jwt() ->> 'clearance')::float8;
select groundwell.watch('notes', 'knowledge', 'team', 'body', source_type_column => 'kind');
"""
POLICIES = [
    "secrecy < (select clearance())",
    "secrecy < clearance() and team <> 2",
    # What is hidden is what ranks best.
    "secrecy < clearance() and body not like '%w0x%'",
]
# Runs the last step of groundwell.retrieve alone.
LIST_FIRST = """
create function list_first(p_scope text, p_query text, p_filters jsonb) returns text[]
language sql stable security invoker
begin atomic
  select array(
    select (m.hit).source_id from groundwell.retrieve('knowledge', p_scope,
        groundwell.ask('knowledge', p_query, null, null, p_filters), 10, 'match') r,
      groundwell.list_rows(r) listing,
      groundwell.matches(groundwell.continue_retrieval(
        listing, array(select s from groundwell.select_rows(listing.probes) s))) m);
end;
alter function groundwell.list_rows security definer;
grant execute on function groundwell.list_rows, list_first to authenticated;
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
        """insert into notes select * from json_populate_recordset(null::notes, %s)
           on conflict (id) do update set body = excluded.body""",
        [json.dumps(rows)],
    )


@pytest.fixture(scope="module")
def notes(databases):
    """Segments with dead entries, chunks that are not posted, and writes that are pending."""
    chance = random.Random(1)
    with databases.migrated() as database:
        database.execute(TABLE + LIST_FIRST)
        for ids in (range(ROWS - 700), range(ROWS - 700, ROWS), chance.sample(range(ROWS), 90)):
            write(database, chance, ids)
            index_all(database)
            optimize(database)
        write(database, chance, chance.sample(range(ROWS), 60))
        database.execute("select groundwell.drain_changes()")
        write(database, chance, chance.sample(range(ROWS), 60))
        database.execute("delete from notes where id % 41 = 0; analyze")
        yield database


@contextmanager
def policy(database, condition):
    database.execute(f"create policy own on notes to authenticated using ({condition})")
    yield
    database.execute("drop policy own on notes")


@pytest.mark.parametrize("condition", POLICIES)
def test_rank_first_and_list_first_give_the_same_rows(notes, condition):
    chance = random.Random(condition)
    with policy(notes, condition):
        for clearance in (1, 0.5, 0.1, 0.01):
            user = notes.as_user(USER, clearance=clearance)
            visible = set(user.column("select id::text from notes"))
            for _ in range(6):
                scope, filters = chance.choice(
                    [
                        ("1", {}),
                        ("1", {"source_type": "rare"}),
                        (None, {}),
                        (None, {"scopes": [0, 2]}),
                    ]
                )
                query = " ".join(chance.sample(WORDS[:20], chance.randint(1, 4)))
                asked = [scope, query, json.dumps(filters)]
                ranked = user.column(
                    "select source_id from match_hybrid('knowledge', %s, %s, p_filters => %s)",
                    asked,
                )
                assert ranked == user.value("select list_first(%s, %s, %s)", asked), asked
                assert set(ranked) <= visible
                assert len(ranked) == 10 or clearance < 0.5 or "source_type" in filters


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
    database.execute(TABLE)
    database.execute(
        f"""create policy own on notes using ({POLICIES[0]});
            insert into notes select n, 1, 'text', n / 2000.0 from generate_series(0, 1999) n"""
    )

    def freshness(clearance):
        user = database.as_user(USER, clearance=clearance)
        found = user.value("select groundwell_search('knowledge', '1', 'text', p_limit => 5)")
        return [found["freshness"][name] for name in ("fresh", "capped", "pending")]

    assert freshness(1)[:2] == [False, True]
    assert freshness(0.01) == [False, False, 20]
    assert freshness(0) == [True, False, 0]
    assert database.value("select index_status('knowledge', '1')")["pending"] == 2000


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
