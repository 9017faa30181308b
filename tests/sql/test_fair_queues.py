"""A small write passes a bulk write in the same scope, and the change log shrinks after one."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest

from groundwell.engine.indexing.worker import Worker
from groundwell.engine.store import document_queue
from groundwell.settings import Settings
from tests.support.api import wait_for
from tests.support.commits import index_all
from tests.support.providers import FakeOpenAI
from tests.support.served import Project

MODEL = "openai:text-embedding-3-small@8"
NOTES = f"""
create table notes (id int primary key, body text);
select groundwell.watch('notes', content_column => 'body');
select groundwell.set_model('knowledge', '{MODEL}');
insert into notes select n, 'old ' || n from generate_series(1, 300) n
"""
BULK_WRITES = {
    "one insert": ["insert into notes select n, 'bulk ' || n from generate_series(301, 600) n"],
    "more than one drain takes": ["insert into notes select generate_series(301, 51000), 'bulk'"],
    "one update": ["update notes set body = 'bulk ' || id"],
    "one transaction": [
        "; ".join(f"insert into notes values ({n}, 'bulk {n}')" for n in range(301, 601))
    ],
    "many batches": [
        f"insert into notes select n, 'bulk ' || n from generate_series({n}, {n + 19}) n"
        for n in range(301, 601, 20)
    ],
}
EDIT = "update notes set body = 'edited' where id = 99"
CLAIM_TEN = """
select groundwell_claim_documents('knowledge', %s, 60, 0, 10, 1000000, 1000000,
  groundwell.schema_version())
"""
LOG_PAGES = "select pg_relation_size('groundwell.changes') / 8192"


@pytest.fixture(scope="module")
def template(databases):
    with databases.migrated() as database:
        database.execute(NOTES)
        index_all(database)
        database.execute("delete from groundwell.embedding_jobs")
        database.close()
        yield database.name


@pytest.fixture
def notes(databases, template):
    with databases.copy_of(template) as database:
        yield database


@pytest.mark.parametrize("bulk_write", BULK_WRITES)
def test_an_edit_is_claimed_before_the_rest_of_a_bulk_write(notes, bulk_write):
    for statement in BULK_WRITES[bulk_write]:
        notes.execute(statement)
    notes.execute(EDIT)
    claimed = [job["row"]["content"] for job in notes.value(CLAIM_TEN, [uuid4()])["documents"]]
    assert "edited" in claimed
    assert len(claimed) == 10


def test_small_writes_do_not_starve_a_bulk_write(notes):
    notes.execute(*BULK_WRITES["one insert"])
    notes.execute("select groundwell.drain_changes()")
    for n in range(1, 31):
        notes.execute("update notes set body = 'edited' where id = %s", [n])
    claimed = [job["row"]["content"] for job in notes.value(CLAIM_TEN, [uuid4()])["documents"]]
    assert 4 <= claimed.count("edited") <= 6


def test_an_edit_is_embedded_before_the_rest_of_a_bulk_write(notes):
    for statement in (*BULK_WRITES["one insert"], EDIT):
        notes.execute(statement)
        index_all(notes)
    claim = "select groundwell_claim_texts('knowledge', %s, %s, 60, 10)"
    assert "edited" in [text["text"] for text in notes.value(claim, [MODEL, uuid4()])]


def test_a_worker_embeds_an_edit_before_a_bulk_write_has_all_its_keywords(notes, monkeypatch):
    monkeypatch.setattr(document_queue, "_CLAIM_DOCUMENTS", 50)
    for statement in (*BULK_WRITES["one insert"], EDIT):
        notes.execute(statement)
    with FakeOpenAI() as provider, Project(notes) as project, ThreadPoolExecutor() as pool:
        hold = provider.hold()
        worker = Worker("knowledge", Settings(**project.settings, **provider.settings))
        run = pool.submit(worker.run)
        assert hold.arrived.wait(30)
        waiting = notes.value("select count(*) from groundwell.jobs where withholds")
        worker.stop()
        hold.release()
        run.result()
        assert waiting == 301 - 50
        assert any("edited" in text for text in provider.embedded)


def test_vacuum_gives_back_the_pages_of_an_emptied_log(notes):
    for round_number in range(5):
        notes.execute("update notes set body = %s", [f"round {round_number}"])
    assert notes.value(LOG_PAGES) > 10
    notes.execute("select groundwell.drain_changes()")

    def is_shortened():
        notes.execute("vacuum groundwell.changes")
        return notes.value(LOG_PAGES) == 0

    wait_for(is_shortened, timeout=10)


def test_a_write_waits_for_a_brief_lock_on_the_log_such_as_vacuums(notes):
    writer = notes.connect()
    waiting = "select cardinality(pg_blocking_pids(%s))"
    with ThreadPoolExecutor() as pool:
        with notes.connection.transaction():
            notes.execute("lock table groundwell.changes")
            write = pool.submit(writer.execute, EDIT)
            wait_for(lambda: write.done() or notes.value(waiting, [writer.info.backend_pid]))
        write.result()
    assert notes.column("select source_keys from groundwell.changes") == [["99"]]
    assert notes.rows("table groundwell.watch_faults") == []


def test_a_transaction_waits_only_once_for_a_log_that_stays_locked(notes):
    with notes.connection.transaction():
        notes.execute("lock table groundwell.changes")
        writer = notes.connect()
        writer.execute("set statement_timeout = '5s'")
        writer.execute(*BULK_WRITES["one update"])
    assert notes.value("select count(*) from groundwell.watch_faults") == 1
