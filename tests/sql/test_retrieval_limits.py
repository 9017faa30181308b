"""Searches whose first candidates are no good: unchecked, hidden, removed or all of one row."""

import uuid

import pytest

from tests.support.commits import index_all, optimize
from tests.support.views import shrink_small_views

ME, OTHER = uuid.uuid4(), uuid.uuid4()


@pytest.fixture(params=["small view", "large view"])
def notes(database, request):
    if request.param == "large view":
        shrink_small_views(database, 0)
    database.execute(
        """create table notes (id serial primary key, team int default 1, owner uuid, body text);
           alter table notes enable row level security;
           grant select on notes to anon, authenticated;
           create policy own on notes using (owner = auth.uid());
           select groundwell.watch('notes', scope_column => 'team', content_column => 'body')"""
    )
    return database


def add(database, owner, bodies, team=1):
    insert = "insert into notes (team, owner, body) select %s, %s, unnest(%s::text[])"
    database.execute(insert, [team, owner, bodies])
    index_all(database)


def found(reader, query, prefix=False):
    return reader.column(
        """select content from match_hybrid('knowledge', '1', %s, p_filters =>
             jsonb_build_object('sources', array['public.notes'], 'prefix', %s))""",
        [query, prefix],
    )


@pytest.mark.parametrize("fault", ["its policy raises", "it is locked"])
def test_nothing_is_returned_when_the_only_table_cannot_be_read(notes, fault):
    add(notes, OTHER, [*(f"secret salary {n}" for n in range(100)), "merger plan"])
    with notes.connect() as other, other.transaction():
        if fault == "it is locked":
            other.execute("lock table notes")
        else:
            notes.execute("alter policy own on notes using (1 / (id - id) = 1)")
        for query in ("salary", "merger", '"merger plan"', "mergre"):
            assert found(notes.as_user(ME), query) == [], query


def test_the_words_of_hidden_rows_do_not_crowd_out_a_completion(notes):
    add(notes, ME, ["constantinople"])
    add(notes, OTHER, [f"con{a}{b}" for a in "bcdfgh" for b in "klmnpq"])
    assert found(notes.as_user(ME), "con", prefix=True) == ["constantinople"]


def test_a_word_that_only_hidden_rows_hold_is_corrected(notes):
    add(notes, ME, ["wording"])
    add(notes, OTHER, [f"working {n}" for n in range(100)])
    assert found(notes.as_user(ME), "working") == ["wording"]


def test_removed_chunks_do_not_let_weak_ones_pass_better_ones(notes):
    add(notes, ME, ["zebra zebra zebra"] * 70 + ["zebra zebra good"] * 10 + ["filler"] * 900)
    optimize(notes)
    notes.execute("delete from notes where id <= 70")
    add(notes, ME, ["zebra weak" + " pad" * 80] * 40)
    assert found(notes.as_user(ME), "zebra") == ["zebra zebra good"] * 10


def test_one_long_row_that_takes_every_candidate_leaves_more_to_ask_for(notes):
    add(notes, ME, ["refund" + " pad" * 30] * 1200 + ["refund refund rule\n" * 50])
    notes.execute(
        """update groundwell.chunks set windows_before = ordinal, windows_after = 49 - ordinal
           where document_id = (select id from groundwell.documents where chunk_count = 50)"""
    )
    ask = "select groundwell_search('knowledge', '1', 'refund', p_limit => 10)"
    reply = notes.as_user(ME).value(ask)
    assert (len({window["source_id"] for window in reply["chunks"]}), reply["more"]) == (1, True)


def test_upkeep_that_holds_one_scope_does_not_wait_for_another(notes):
    add(notes, ME, ["word"] * 300, team=1)
    add(notes, ME, ["word"] * 250, team=2)
    with notes.connect() as commit, commit.transaction():
        commit.execute("select from groundwell.scopes where scope_key = '2' for no key update")
        notes.execute("set statement_timeout = '30s'; select groundwell.optimize()")
    assert notes.column("select chunk_count from groundwell.segments") == [300]


def test_a_change_of_language_withholds_nothing(notes):
    add(notes, ME, ["Hamburg"])
    notes.execute(
        """select groundwell.watch('notes', scope_column => 'team', content_column => 'body',
             language => 'german')"""
    )
    assert found(notes.as_user(ME), "Hamburg") == ["Hamburg"]


SWAP = "alter table copy rename to notes; grant select on notes to authenticated"


@pytest.mark.parametrize(
    "change",
    [
        f"create table copy as table notes; drop table notes; {SWAP}",
        f"create table copy as table notes; alter table notes rename to retired; {SWAP}",
        "alter table notes alter id type bigint",
        """alter table notes add next int; update notes set next = stars;
           alter table notes drop stars; alter table notes rename next to stars""",
    ],
    ids=["dropped", "swapped", "rewritten", "filtered column replaced"],
)
def test_a_search_that_straddles_a_change_of_its_table_is_not_fresh(notes, change):
    notes.execute("alter table notes add stars int default 5")
    add(notes, ME, ["Hamburg"])
    ask = """select groundwell_search(
      'knowledge', '1', 'Hamburg', p_limit => 3, p_filters => '{"where": {"stars": 5}}')"""
    with notes.connect() as reader:
        # Take the snapshot before the change commits, as a search that is waiting for a lock would.
        reader.execute("begin isolation level repeatable read; select 1")
        notes.execute(change)
        reader.execute("set local role authenticated")
        reader.execute("select set_config('request.jwt.claims', %s, true)", [f'{{"sub": "{ME}"}}'])
        (reply,) = reader.execute(ask).fetchone()
    assert (reply["chunks"], reply["freshness"]["fresh"]) == ([], False)
    assert "during this search" in reply["freshness"]["degraded"]


def test_finding_the_callers_scopes_reads_few_rows_of_each(notes):
    notes.execute(
        """create index on notes (team); create sequence checks;
           create function counted() returns boolean language sql security definer
             return nextval('checks') > 0;
           grant execute on function counted to authenticated;
           alter policy own on notes using (counted())"""
    )
    for team in range(5):
        add(notes, ME, [f"rare{team}"] + ["filler"] * 200, team)
    notes.execute("analyze notes")
    shrink_small_views(notes)
    search = "select content from match_hybrid('knowledge', null, 'rare3')"
    assert notes.as_user(ME).column(search) == ["rare3"]
    assert notes.value("select last_value from checks") < 40
