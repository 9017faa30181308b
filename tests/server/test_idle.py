"""An idle project makes few calls and cron runs, and still takes up work at once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from groundwell.local.cron import CronRunner
from groundwell.server.workers import WorkerPool
from groundwell.settings import Settings
from tests.support.api import wait_for
from tests.support.memos import Memos

ASLEEP = """
select pid from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'
"""
TABLE_LOCKS = "select count(*) from pg_locks where pid = %s and locktype = 'relation'"
TASKS = ("sweep", "tidy", "optimize", "reconcile_next")
# Runs one second of the cron job, with a start time so far back that it does not sleep.
SECOND = "select groundwell.maintain(%s, now() - interval '55 seconds')"


def sleeping_process(database):
    superuser = database.as_superuser()
    return wait_for(lambda: superuser.column(ASLEEP))[0]


@pytest.fixture
def long_poll(database):
    """Start a long poll, and yield its future and its process id once it is waiting."""
    with ThreadPoolExecutor() as pool:

        def start():
            poll = "select groundwell_poll('{knowledge}', 20)"
            return pool.submit(database.as_service().value, poll), sleeping_process(database)

        yield start


def test_an_idle_server_waits_in_one_call_which_a_write_ends(project):
    memos = Memos(project)
    pool = WorkerPool(["knowledge"], Settings(**project.settings))
    pool.start()
    try:
        sleeping_process(project.database)
        assert len(project.calls) == 2
        memos.add("The retainer renews in March.")
        wait_for(lambda: memos.count("chunks"), timeout=10)
    finally:
        pool.stop(grace_seconds=10)


def test_a_long_poll_holds_no_table_lock_and_ends_when_a_retry_is_due(project, long_poll):
    database = project.database
    Memos(project).add("The retainer renews in March.")
    database.execute("select groundwell.drain_changes()")
    database.execute("update groundwell.jobs set due_at = 'infinity'")
    poll, process = long_poll()
    wait_for(lambda: database.value(TABLE_LOCKS, [process]) == 0, timeout=5)
    database.execute("update groundwell.jobs set due_at = now()")
    assert poll.result(timeout=5) == {"knowledge": 4}


def test_a_long_poll_holds_back_vacuum_for_only_a_thousand_transactions(database, long_poll):
    poll, _ = long_poll()
    database.execute(
        "do $$ begin for n in 1..1000 loop perform pg_current_xact_id(); commit; end loop; end $$"
    )
    assert poll.result(timeout=5) == {}


@pytest.fixture
def recorded_tasks(database):
    database.execute("create table tasks (name text)")
    for task in TASKS:
        database.execute(
            f"""create or replace function groundwell.{task}() returns void language sql
            as $$ insert into public.tasks values ('{task}') $$"""
        )
    return lambda: dict(database.execute("select name, count(*) from tasks group by 1").fetchall())


def test_one_cron_run_does_a_minutes_tasks(database, recorded_tasks):
    for second in range(55):
        database.execute(SECOND, [second])
    assert recorded_tasks() == {"sweep": 6, "tidy": 1, "optimize": 6, "reconcile_next": 6}


def test_a_failing_task_ends_the_run_after_the_others_have_had_their_turn(database, recorded_tasks):
    database.execute("alter table tasks add check (name <> 'sweep')")
    for second in range(9):
        database.execute(SECOND, [second])
    with pytest.raises(psycopg.Error, match="sweep: new row"):
        database.execute(SECOND, [9])
    assert recorded_tasks() == {"tidy": 1, "optimize": 1, "reconcile_next": 1}


def test_the_one_cron_job_commits_each_task_while_it_goes_on_running(database, recorded_tasks):
    database.execute("select cron.schedule(name, '1 second', command) from groundwell.cron_jobs()")
    assert database.value("select count(*) from cron.job") == 1
    with closing(CronRunner(database.url)) as runner:
        runner.start()
        wait_for(lambda: "tidy" in recorded_tasks())
        assert database.column("select status from cron.job_run_details") == ["running"]
    runner.join()
    wait_for(lambda: not database.column(ASLEEP), timeout=5)
