"""The triggers log what changed, cost the app little, and never fail its write."""

import pytest

TABLES = {
    "plain": "create table notes (id int primary key, org text, body text, views int)",
    "partitioned": """
        create table notes (id int primary key, org text, body text, views int)
        partition by hash (id);
        create table all_notes partition of notes for values with (modulus 1, remainder 0)""",
}
TAKE_LOG = """
with taken as (delete from groundwell.changes returning *)
select unnest(source_keys), scope_key from taken
"""
TOAST_READS = """
select sum(pg_stat_get_xact_blocks_fetched(reltoastrelid)) from pg_class
where relname in ('notes', 'all_notes')
"""
TAKE_FAULTS = """
with taken as (delete from groundwell.watch_faults returning 1) select count(*) from taken
"""


@pytest.fixture(scope="module", params=TABLES)
def shared(databases, request):
    with databases.migrated() as database:
        database.execute(TABLES[request.param])
        database.execute("select groundwell.watch('notes', 'knowledge', 'org', 'body')")
        yield database


@pytest.fixture
def notes(shared):
    with shared.connection.transaction(force_rollback=True):
        yield shared


def logged(notes, write):
    notes.execute(write)
    return sorted(notes.execute(TAKE_LOG).fetchall())


def test_each_write_logs_its_keys_with_their_scope(notes):
    many = "insert into notes select n, n % 2, 'text' from generate_series(100, 199) n"
    assert logged(notes, many) == [(str(n), str(n % 2)) for n in range(100, 200)]
    assert logged(notes, "insert into notes values (1, 'a', 'text')") == [("1", "a")]
    assert logged(notes, "insert into notes select * from notes where false") == []
    assert logged(notes, "update notes set org = 'b' where id = 1") == [("1", "b")]
    assert logged(notes, "update notes set id = 2 where id = 1") == [("1", "b"), ("2", "b")]
    assert logged(notes, "update notes set views = 1, body = body || ''") == []
    assert logged(notes, "delete from notes where id = 2") == [("2", "b")]
    assert len(logged(notes, "delete from notes")) == 100


def test_many_writes_in_one_transaction_take_no_subtransaction_ids(notes):
    # The first write also sends the transaction's one wake-up.
    notes.execute("insert into notes values (0, 'a', 'text')")
    for n in range(1, 71):
        notes.execute(f"insert into notes values ({n}, 'a', 'text')")
        notes.execute(f"update notes set body = 'new' where id = {n}")
    assert notes.column(
        "select count(*) from groundwell.changes where xmin = pg_current_xact_id()::xid"
    ) == [141]


def test_a_large_body_is_read_only_when_it_is_written(notes):
    notes.execute(
        """insert into notes
           select 1, 'a', string_agg(md5(n::text), ' ') from generate_series(1, 5000) n"""
    )
    notes.execute(TAKE_LOG)
    before = notes.value(TOAST_READS)
    assert logged(notes, "update notes set views = 1") == []
    assert notes.value(TOAST_READS) == before

    assert logged(notes, "update notes set body = body || ''") == []
    assert notes.value(TOAST_READS) > before
    assert logged(notes, "update notes set body = upper(body)") == [("1", "a")]


@pytest.mark.parametrize(
    "change",
    [
        "drop body",
        "drop org",
        "rename id to number",
        "rename org to team",
        "alter org type int using 7",
        "alter body type json using to_json(body)",
    ],
)
def test_after_a_change_to_a_column_each_write_is_logged_or_noted(notes, change):
    notes.execute("insert into notes values (1, 'a', 'text'), (2, 'a', 'text')")
    notes.execute("update notes set body = 'planned'")
    notes.execute(f"{TAKE_LOG}; alter table notes {change}")
    key = "number" if "number" in change else "id"
    for write in (
        f"insert into notes ({key}) values (3)",
        f"insert into notes ({key}) values (4), (5)",
        f"update notes set {key} = 6 where {key} = 1",
        "delete from notes",
    ):
        with notes.connection.transaction(force_rollback=True):
            assert bool(logged(notes, write)) + notes.value(TAKE_FAULTS) == 1, write


def test_a_connection_logs_again_once_the_sweep_has_seen_a_columns_new_type(notes):
    notes.execute("insert into notes values (1, 'a', 'text'); update notes set body = 'planned'")
    notes.execute("alter table notes alter org type int using 7; select groundwell.sweep()")
    notes.execute(TAKE_LOG)
    assert logged(notes, "update notes set body = 'new'") == [("1", "7")]
    assert notes.value(TAKE_FAULTS) == 0


def test_columns_may_have_the_names_that_the_trigger_uses_itself(notes):
    notes.execute(
        """create table odd ("begin" int primary key, "loop" text, v_keys text, "$body$" text);
           select groundwell.watch('odd', 'knowledge', 'loop', 'v_keys', '$body$')"""
    )
    assert logged(notes, "insert into odd values (1, 'a'), (2, 'a')") == [("1", "a"), ("2", "a")]
    assert len(logged(notes, """update odd set "$body$" = 'new'""")) == 2
