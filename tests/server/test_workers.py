"""Work survives the end of a `serve` process, however it ends."""

import pytest

from groundwell.server.workers import WorkerPool
from groundwell.settings import Settings
from tests.support.api import wait_for
from tests.support.commands import Shell
from tests.support.memos import Memos
from tests.support.providers import FakeOpenAI
from tests.support.served import serving

MODEL = "openai:text-embedding-3-small@64"
ROWS = 300
IMPORT = f"""
insert into memos (client_no, subject, body)
select 1, 'Memo', 'Invoice number ' || n from generate_series(1, {ROWS}) n
"""
LEASED = """
select (select count(*) from groundwell.jobs where lease is not null)
  + (select count(*) from groundwell.embedding_jobs where lease is not null)
"""
EXPIRE_LEASES = """
update groundwell.jobs set due_at = now() where ctid in (
  select ctid from groundwell.jobs where lease is not null for update skip locked);
update groundwell.embedding_jobs set due_at = now() where ctid in (
  select ctid from groundwell.embedding_jobs where lease is not null for update skip locked)
"""


@pytest.fixture
def provider(project):
    project.database.drop_stored_queries()
    with FakeOpenAI() as provider:
        yield provider


def test_when_one_of_two_servers_is_killed_mid_import_the_other_finishes(project, provider):
    memos, database = Memos(project), project.database
    # An indexer needs no publishable key.
    shell = Shell(
        **project.settings | {"anon_key": None}, **provider.settings, embedding_model=MODEL
    )
    hold = provider.hold()
    with serving(shell, "--only", "knowledge-ingest") as doomed:
        database.execute(IMPORT)
        assert hold.arrived.wait(60)
        with serving(shell, "--only", "knowledge-ingest,code-indexer"):
            database.execute(IMPORT.replace("Invoice", "Receipt"))
            doomed.process.kill()
            doomed.process.wait()
            hold.release()
            assert database.value(LEASED) > 0

            def is_complete():
                database.execute(EXPIRE_LEASES)
                return memos.count("vectors") == 2 * ROWS

            wait_for(is_complete, 60)
    assert (memos.count("chunks"), memos.count("jobs")) == (2 * ROWS, 0)


def test_a_worker_that_cannot_finish_in_time_returns_its_leases(project, provider):
    Memos(project).add("The retainer renews in March.")
    database, hold = project.database, provider.hold()
    database.execute("select groundwell.set_model('knowledge', %s)", [MODEL])
    pool = WorkerPool(["knowledge"], Settings(**project.settings, **provider.settings))
    pool.start()
    assert hold.arrived.wait(60)
    assert database.value(LEASED) == 1
    pool.stop(grace_seconds=0)
    assert database.value(LEASED) == 0
    hold.release()
    pool.stop(grace_seconds=30)


def test_a_stopped_server_no_longer_counts_as_a_worker(project):
    database, fault = project.database, "select groundwell.wake_fault('code')"
    assert database.as_service().value("select groundwell_poll('{code}', 0)") == {}
    assert database.value(fault) is None
    database.execute("update groundwell.polls set polled_at = now() - interval '2 minutes'")
    assert "No worker" in database.value(fault)


def test_serve_cannot_replace_a_model(project):
    for spec in (MODEL, "openai:other@8"):
        project.database.as_service().execute(
            "select groundwell_set_first_model('code', %s)", [spec]
        )
    models = "select model, next_model from groundwell.collection_status where name = 'code'"
    assert project.database.execute(models).fetchone() == (MODEL, None)


def test_a_server_redoes_what_an_older_chunker_cut_and_warns_of_a_large_scope(project, provider):
    database, memos = project.database, Memos(project)
    shell = Shell(**project.settings, **provider.settings, embedding_model=MODEL)
    memos.add("The retainer renews in March.")
    with serving(shell):
        wait_for(lambda: memos.count("vectors"))
    database.execute(
        """update groundwell.documents set chunker_version = 1;
           update groundwell.collections set chunker_version = 1;
           update groundwell.scopes set chunk_count = 550000"""
    )
    with serving(shell) as served:
        wait_for(lambda: database.value("select chunker_version > 1 from groundwell.documents"), 10)
        wait_for(lambda: "db hnsw --contract" in " ".join(served.said().split()), 10, served.said)
        assert "has 550,000 chunks" in " ".join(served.said().split())
