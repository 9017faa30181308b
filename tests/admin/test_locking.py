"""How a schema change gets its locks. tests/release/test_traffic.py runs one under real traffic."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from psycopg.errors import QueryCanceled

from groundwell.admin.export import export
from groundwell.admin.migrate import migrate
from groundwell.admin.uninstall import uninstall
from groundwell.errors import UnavailableError
from tests.support.api import wait_for
from tests.support.schema import write_release

OLD = {
    "migrations/0001_tables.sql": """
        create table groundwell.index (id int);
        create table groundwell.queue (id int);
        create table groundwell.changes (id int);
        create table public.notes (id int);
        create function groundwell.log_changes_1() returns trigger language plpgsql
        as 'begin return null; end';
        create trigger logged after insert on public.notes
        execute function groundwell.log_changes_1();"""
}
ALTER = "alter table groundwell.index add n int; alter table groundwell.queue add n int;"
WAITING = """
select count(*) from pg_locks
where not granted and database = (select oid from pg_database where datname = current_database())
"""


@pytest.fixture
def installed(blank_database, tmp_path):
    migrate(blank_database.url, root=write_release(tmp_path / "old", OLD))
    return blank_database


def next_release(tmp_path, migration=ALTER):
    return write_release(tmp_path / "new", OLD | {"migrations/0002_next.sql": migration})


@pytest.mark.parametrize("command", ["migrate", "export", "uninstall"])
@pytest.mark.parametrize("step", [1, -1], ids=["write first", "search first"])
def test_a_transaction_that_locks_in_any_order_and_the_change_both_succeed(
    installed, tmp_path, command, step
):
    root = next_release(tmp_path)
    export(tmp_path / "exports", root=tmp_path / "old")
    exported = export(tmp_path / "exports", root=root).read_bytes()
    change = {
        "migrate": lambda: migrate(installed.url, root=root),
        "export": lambda: installed.connect().execute(exported),
        "uninstall": lambda: uninstall(installed.url),
    }[command]
    statements = [
        "insert into notes values (1)",
        "table groundwell.queue",
        "table groundwell.index",
    ]
    first, *rest = statements[::step]
    app = installed.connect()
    with ThreadPoolExecutor() as pool:
        with app.transaction():
            app.execute(first)
            changed = pool.submit(change)
            wait_for(lambda: installed.value(WAITING) or changed.done())
            assert not changed.done()
            for statement in rest:
                app.execute(statement)
        changed.result()
    assert installed.column("table notes") == [1]


def test_a_worker_that_holds_an_advisory_lock_causes_no_deadlock(installed, tmp_path):
    lock = "select pg_advisory_xact_lock(hashtext('groundwell'), hashtext('knowledge'))"
    root, worker = next_release(tmp_path, f"select nextval('runs'); {lock}"), installed.connect()
    installed.execute("create sequence runs")
    pausing = "select from pg_stat_activity where wait_event in ('PgSleep', 'advisory')"
    with ThreadPoolExecutor() as pool:
        # The migration may cancel this worker while it waits.
        with suppress(QueryCanceled), worker.transaction():
            worker.execute(lock)
            changed = pool.submit(migrate, installed.url, root=root)
            wait_for(lambda: installed.rows(f"{pausing} and datname = current_database()"))
            worker.execute("table groundwell.queue")
        changed.result()
    assert installed.value("select last_value from runs") == 1


def test_a_transaction_that_does_not_end_is_named(installed, tmp_path):
    app = installed.connect()
    impatient = f"{installed.url}?options=-cgroundwell.lock_patience%3D100ms"
    with app.transaction():
        app.execute("insert into notes values (1)")
        named = f"Table notes stayed in use by process {app.info.backend_pid},"
        with pytest.raises(UnavailableError, match=named):
            migrate(impatient, root=next_release(tmp_path))


def test_storage_is_locked_with_the_rest_if_a_watch_names_a_bucket(installed, tmp_path):
    installed.execute("create table groundwell.watches as select 'files' as storage_bucket")
    impatient = f"{installed.url}?options=-cgroundwell.lock_patience%3D100ms"
    with (upload := installed.connect()).transaction():
        upload.execute("lock table storage.objects in row exclusive mode")
        with pytest.raises(UnavailableError, match=r"Table storage\.objects stayed in use"):
            migrate(impatient, root=next_release(tmp_path))


def test_a_migration_that_is_cancelled_for_a_deadlock_runs_again(installed, tmp_path):
    installed.execute("create sequence runs")
    deadlocks_twice = """
        do $$ begin if nextval('runs') < 3 then raise deadlock_detected; end if; end $$"""
    outcome = migrate(installed.url, root=next_release(tmp_path, deadlocks_twice))
    assert outcome.applied == ["migrations/0002_next.sql"]
