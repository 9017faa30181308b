"""A fault in one table, tenant or queue is reported, and stops nobody else."""

import pytest

from tests.support.memos import AUTHOR

LETTERS = """
create table letters (id int primary key, client_no int, body text);
insert into letters values (1, 1, 'A second lighthouse.');
alter table letters enable row level security;
grant select on letters to authenticated, service_role;
select groundwell.watch('letters', 'knowledge', 'client_no', 'body');
"""


@pytest.fixture
def memos(memos):
    memos.add("A lighthouse.")
    memos.database.execute(LETTERS)
    memos.api.wait_until_idle()
    return memos


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("create policy broken on letters using (1 / (id - 1) = 0)", "division by zero"),
        (
            """create function may_read() returns boolean language plpgsql
                 as 'begin return true; end';
               revoke all on function may_read from public, authenticated;
               create policy guarded on letters using (may_read())""",
            "permission denied for function may_read",
        ),
        ("begin; alter table letters add extra int", "it is locked"),
    ],
    ids=["policy raises", "helper not granted", "open alter table"],
)
def test_a_table_that_cannot_be_read_is_named_and_the_others_answer(memos, fault, cause):
    memos.database.connect().execute(fault)
    reply = memos.search("lighthouse", user=AUTHOR, wait=0)
    assert [hit["text"] for hit in reply["hits"]] == ["A lighthouse."]
    assert not reply["freshness"]["fresh"]
    assert "letters" in reply["freshness"]["degraded"]
    assert cause in reply["freshness"]["degraded"]


def test_a_backlog_with_no_worker_is_reported(memos):
    memos.api.stop_functions()
    memos.database.execute("select groundwell.set_worker_url('knowledge', null)")
    memos.add("A harbour.")
    status = memos.database.value("select index_status('knowledge', '1')")
    assert "No worker is configured" in status["degraded"]


def test_serializable_transactions_of_two_tenants_both_commit(memos):
    memos.database.execute(
        """create table receipts (id int primary key, client_no int, body text);
           insert into receipts select n, n, 'A lighthouse.' from generate_series(11, 12) n;
           create index on receipts (client_no);
           select groundwell.watch('receipts', 'code', 'client_no', 'body')"""
    )
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    sessions = [memos.database.connect(), memos.database.connect()]
    for scope, session in enumerate(sessions, 11):
        session.execute("begin isolation level serializable")
        search = "select * from match_hybrid('code', %s, 'lighthouse')"
        assert session.execute(search, [str(scope)]).rowcount == 1
    for client, session in enumerate(sessions, 1):
        session.execute("insert into memos (client_no, body) values (%s, 'New.')", [client])
    for session in sessions:
        session.execute("commit")


def test_a_serializable_search_withholds_a_changed_row(memos):
    memos.api.stop_functions()
    memos.database.execute("update memos set body = 'A harbour.'")
    session = memos.database.connect()
    session.execute("begin isolation level serializable")
    hits = session.execute("select content from match_hybrid('knowledge', '1', 'lighthouse')")
    assert hits.fetchall() == [("A second lighthouse.",)]


def test_a_bulk_write_with_row_triggers_waits_for_a_locked_log_once(database):
    database.execute(
        """create table logs (id int primary key, org text, body text) partition by hash (id);
           create table all_logs partition of logs for values with (modulus 1, remainder 0);
           select groundwell.watch('logs', 'knowledge', 'org', 'body')"""
    )
    database.connect().execute("begin; lock groundwell.changes")
    database.execute("insert into logs select n, 'a', 'text' from generate_series(1, 30) n")
    assert database.value("select count(*) from groundwell.watch_faults") == 1


def test_a_lock_on_the_change_log_does_not_hold_up_a_write(memos):
    memos.api.stop_functions()
    locker = memos.database.connect()
    locker.execute("begin; lock groundwell.changes")
    memos.database.execute("set statement_timeout = '10s'; update memos set body = 'A harbour.'")
    locker.execute("rollback")
    memos.api.resume_functions(sweep=False)
    assert "A lighthouse." not in memos.texts("lighthouse", wait=0)
    memos.database.execute("select groundwell.sweep()")
    assert memos.texts("harbour") == ["A harbour."]
