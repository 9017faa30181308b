"""After a schema change, a search gives the present text or says why it gives none."""

import pytest

from tests.support.api import Api
from tests.support.memos import AUTHOR, STRANGER, Memos

EVENTS = """
create table events (day int, id int, org text, owner uuid, body text) partition by range (day);
create table early partition of events for values from (0) to (10);
create table late partition of events for values from (10) to (20);
alter table events enable row level security;
create policy own on events using (owner = auth.uid());
grant select on events to authenticated, service_role;
select groundwell.watch('events', 'knowledge', 'org', 'body', id_column => 'id');
"""
SWAP_TABLES = """
create table next_memos (like memos including all);
insert into next_memos select * from memos;
update next_memos set body = 'new lighthouse', kind = 'new';
grant select, update on next_memos to service_role;
alter table memos rename to old_memos;
alter table next_memos rename to memos;
"""


@pytest.fixture
def api(database):
    """Nothing is repaired until the test runs the sweep."""
    with Api(database, cron=False) as api:
        yield api


@pytest.fixture
def memos(api):
    memos = Memos(api)
    memos.add("old lighthouse")
    api.wait_until_idle()
    return memos


def sweep(api):
    api.database.execute("select groundwell.sweep()")
    api.database.execute("select groundwell.reconcile_next()")
    api.wait_until_idle()


def found(reader):
    return sorted(reader.column("select content from match_hybrid('knowledge', 'a', 'lighthouse')"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            """alter table memos add body2 text; update memos set body2 = 'new lighthouse';
               alter table memos drop body; alter table memos rename body2 to body""",
            "column was replaced",
        ),
        ("alter table memos alter body type text using 'new lighthouse'", "was rewritten"),
        (SWAP_TABLES, "another table took its name"),
        (SWAP_TABLES + "drop table old_memos", "another table took its name"),
        (
            """alter table memos alter memo_no drop identity;
               create table parent (like memos) partition by range (memo_no);
               alter table parent attach partition memos default;
               update parent set body = 'new lighthouse'""",
            "through its parent",
        ),
        (
            """alter table memos disable trigger user; update memos set body = 'new lighthouse';
               alter table memos enable trigger user""",
            "triggers were off",
        ),
        (
            """update groundwell.watch_states set shape = shape || '{"table": "1"}';
               alter table memos alter body type text using 'new lighthouse'""",
            "restored from a backup",
        ),
    ],
    ids=["column swap", "rewrite", "table swap", "swap, drop", "attach", "triggers off", "restore"],
)
def test_old_text_is_withheld_at_once_and_the_sweep_repairs_the_watch(memos, change, reason):
    memos.database.execute(change)
    reply = memos.search("lighthouse", wait=0)
    assert (reply["hits"], reply["freshness"]["fresh"]) == ([], False)
    assert reason in reply["freshness"]["degraded"]

    sweep(memos.api)
    assert memos.texts("lighthouse") == ["new lighthouse"]
    table = "parent" if "parent" in change else "memos"
    memos.database.execute(f"update {table} set body = 'newest lighthouse'")
    assert memos.texts("lighthouse") == ["newest lighthouse"]


def test_harmless_changes_withhold_nothing(memos):
    for change in (
        "vacuum full memos",
        "alter table memos add extra int default 1",
        "alter table memos alter body set default ''",
        "alter table memos rename to letters",
        "create table memos (unrelated int)",
    ):
        memos.database.execute(change)
        reply = memos.search("lighthouse", wait=0)
        assert (len(reply["hits"]), reply["freshness"]["fresh"]) == (1, True), change
        sweep(memos.api)


def test_a_write_through_an_inheritance_parent_is_logged(api):
    api.database.execute(
        """create table notes (id int not null, org text, body text);
           create table drafts (primary key (id)) inherits (notes);
           insert into drafts values (1, 'a', 'old lighthouse');
           select groundwell.watch('drafts', 'knowledge', 'org', 'body')"""
    )
    api.wait_until_idle()
    api.database.execute("update notes set body = 'new lighthouse'")
    assert "old lighthouse" not in found(api.database)
    api.wait_until_idle()
    assert found(api.database) == ["new lighthouse"]


def test_rows_that_share_a_key_are_withheld_from_both_owners(api):
    database = api.database
    database.execute(EVENTS)
    add = "insert into events values (%s, %s, 'a', %s, %s)"
    database.execute(add, [1, 7, AUTHOR, "secret lighthouse"])
    database.execute(add, [1, 8, STRANGER, "plain lighthouse"])
    api.wait_until_idle()
    database.execute(add, [11, 7, STRANGER, "twin lighthouse"])
    assert found(database.as_user(STRANGER)) == ["plain lighthouse"]

    claim = {"contractId": "a", "waitMs": 1500}
    status = api.post("assemble-context/status", claim, api.token(STRANGER)).json()
    assert "another row has the same key" in status["documents"][0]["reason"]
    assert found(database.as_user(STRANGER)) == ["plain lighthouse"]
    assert found(database.as_user(AUTHOR)) == []

    database.execute("update events set id = 9 where day = 11")
    api.wait_until_idle()
    assert found(database.as_user(STRANGER)) == ["plain lighthouse", "twin lighthouse"]
    assert found(database.as_user(AUTHOR)) == ["secret lighthouse"]


def test_an_attached_partition_cannot_borrow_an_indexed_key(api):
    database = api.database
    database.execute(EVENTS)
    database.execute("insert into events values (1, 7, 'a', %s, 'secret lighthouse')", [AUTHOR])
    api.wait_until_idle()
    database.execute(
        f"""create table last (like events);
            insert into last values (21, 7, 'a', '{STRANGER}', 'twin lighthouse');
            alter table events attach partition last for values from (20) to (30)"""
    )
    assert found(database.as_user(STRANGER)) == []
    database.execute("select groundwell.sweep()")
    assert found(database.as_user(STRANGER)) == []


def test_a_partition_that_returns_before_its_rows_were_compared_is_withheld(api):
    database = api.database
    database.execute(
        """create table logs (id int primary key, org text, body text) partition by range (id);
           create table early partition of logs for values from (0) to (5);
           create table late partition of logs for values from (5) to (9);
           insert into logs values (1, 'a', 'filler'), (7, 'a', 'old lighthouse');
           select groundwell.watch('logs', 'knowledge', 'org', 'body')"""
    )
    api.wait_until_idle()
    # The sweep compares one batch, which the first row now fills.
    database.execute("update groundwell.documents set chunk_count = 10000 where source_key = '1'")
    database.execute("alter table logs detach partition late")
    database.execute("select groundwell.sweep()")
    database.execute("update late set body = 'new lighthouse'")
    database.execute("alter table logs attach partition late for values from (5) to (9)")
    assert found(database) == []


def test_a_null_key_leaves_out_that_row_alone(api):
    api.database.execute(EVENTS)
    api.database.execute(
        """insert into events values
           (1, null, 'a', null, 'keyless lighthouse'), (2, 2, 'a', null, 'plain lighthouse')"""
    )
    api.database.execute("select groundwell.reconcile()")
    api.wait_until_idle()
    assert found(api.database) == ["plain lighthouse"]
    assert api.database.value("select index_status('knowledge', 'a')")["fresh"]


def test_a_new_version_makes_a_storage_object_be_read_again(api):
    api.put_object("files", "a/note.txt", b"old lighthouse")
    api.database.execute(
        """create table uploads (id int primary key, org text, path text, revision int);
           insert into uploads values (1, 'a', 'a/note.txt', 1);
           select groundwell.watch('uploads', 'knowledge', 'org', 'path',
             storage_bucket => 'files', version_column => 'revision')"""
    )
    api.wait_until_idle()
    api.put_object("files", "a/note.txt", b"new lighthouse")
    api.database.execute("update uploads set revision = 2")
    api.wait_until_idle()
    assert found(api.database) == ["new lighthouse"]


def test_a_row_is_hashed_once_after_an_update_of_an_unwatched_column(memos):
    outdated = """select count(*) from memos m join groundwell.documents d
                  on d.source_key = m.memo_no::text and d.row_version <> m.xmin::text::bigint"""
    memos.database.execute("update memos set pinned = true")
    assert memos.database.value(outdated) == 1
    memos.database.execute("select groundwell.reconcile()")
    assert (memos.database.value(outdated), memos.count("changes")) == (0, 0)


def test_each_cron_transaction_reconciles_one_watch(memos):
    memos.database.execute(EVENTS)
    due = "select count(*) from groundwell.watch_states where compared_at < '2001-01-01'"
    memos.database.execute("update groundwell.watch_states set compared_at = '2000-01-01'")
    before = memos.database.value(due)
    memos.database.execute("select groundwell.reconcile_next()")
    assert memos.database.value(due) == before - 1
