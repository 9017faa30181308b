"""One odd row, an old snapshot or an unlucky moment harms nothing else."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundwell.engine.indexing import parts
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.text_queue import TextQueue
from tests.support.api import wait_for
from tests.support.memos import TABLE, WATCH
from tests.support.workers import claim, new_worker, result_of

# A long random key. It does not compress, so it cannot fit in an index entry.
ENDLESS = random.Random(1).randbytes(2000).hex()


def test_a_date_beyond_any_timestamp_is_left_out_and_stops_nothing(memos):
    memos.add("A far lighthouse.", written_on="5874897-12-31")
    (hit,) = memos.search("lighthouse")["hits"]
    assert hit["date"] is None
    memos.database.execute("update memos set pinned = true")
    memos.database.execute("select groundwell.reconcile()")
    assert memos.status()["freshness"]["fresh"]


def test_a_row_that_cannot_be_read_waits_alone_with_the_reason(memos):
    memos.api.stop_functions()
    memos.database.execute("alter table memos alter client_no type text; select groundwell.sweep()")
    memos.add("An odd lighthouse.", "Odd", client=ENDLESS[:2001])
    memos.add("A plain lighthouse.", client="1")
    assert [job.row.content for job in claim(new_worker(memos.api))] == ["A plain lighthouse."]
    status = memos.database.value("select index_status('knowledge', %s)", [ENDLESS[:2001]])
    reasons = {row["path"]: row["reason"] for row in status["documents"]}
    assert "over 2,000 bytes" in reasons["Odd"]


def test_a_watch_that_cannot_be_reconciled_does_not_stop_the_sweep(memos):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    memos.database.execute("alter table memos alter written_on type text using '2026-13-45'")
    memos.database.execute("select groundwell.reconcile()")
    memos.database.execute("alter table memos rename body to text")
    memos.database.execute("update memos set text = 'A harbour.'")
    memos.database.execute("alter table memos rename text to body")
    memos.database.execute("select groundwell.sweep()")
    assert "broken" in memos.status()["freshness"]["degraded"]


@pytest.mark.parametrize("column", ["key", "scope"])
def test_a_key_or_scope_too_long_for_an_index_waits_alone_with_the_reason(api, column):
    database = api.database
    api.stop_functions()
    database.execute("""
        create table cards (key text, scope text, body text) partition by hash (body);
        create table all_cards partition of cards for values with (modulus 1, remainder 0);
        select groundwell.watch('cards', 'knowledge', 'scope', 'body', id_column => 'key')""")
    odd = {"key": "odd", "scope": "s", column: ENDLESS}
    database.execute(
        "insert into cards values (%(key)s, %(scope)s, 'odd'), ('k', 't', 'plain')", odd
    )
    assert [job.source_key for job in claim(new_worker(api))] == ["k"]
    status = database.value("select index_status('knowledge', %(scope)s)", odd)
    assert f"{column} is over 2,000 bytes" in status["documents"][0]["reason"]


def test_a_write_from_a_snapshot_older_than_the_watch_is_not_missed(api):
    database, app = api.database, api.database.connect()
    database.execute(TABLE)
    database.execute("insert into memos (client_no, body) values (1, 'old')")
    app.execute("begin isolation level repeatable read; select 1")
    database.execute(WATCH)
    api.wait_until_idle()
    app.execute("update memos set body = 'new'; commit")
    assert "old" not in database.column("select content from compass_knowledge")
    database.execute("select groundwell.sweep()")
    api.wait_until_idle()
    assert database.column("select content from compass_knowledge") == ["new"]


@pytest.mark.parametrize("lost", [0, 1])
def test_a_document_is_not_published_with_a_part_missing(memos, monkeypatch, lost):
    """A failover may lose a commit that the worker was told had succeeded."""
    monkeypatch.setattr(parts, "_CHUNKS_PER_PART", 2)
    text = "".join(f"Paragraph {n} about a lighthouse. {'Filler. ' * 50}\n\n" for n in range(8))
    number = memos.add(text.upper())
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    memos.edit(number, text)
    queue = new_worker(memos.api)
    (job,) = claim(queue)
    for place, part in enumerate(result_of(job, memos.api)):
        if place != lost:
            assert bool(queue.commit([part])) is (place < lost)
    assert memos.database.rows("select * from compass_knowledge") == []


def test_releasing_leases_does_not_wait_for_a_dead_workers_last_commit(memos):
    memos.api.stop_functions()
    memos.add("first")
    memos.add("second")
    claim(new_worker(memos.api))
    worker = memos.database.connect()
    with worker.transaction():
        worker.execute("select from groundwell.jobs limit 1 for update")
        memos.database.execute("set lock_timeout = '1s'; select groundwell.release_leases()")
    assert len(claim(new_worker(memos.api))) == 1


def test_a_provider_that_fails_every_other_request_costs_no_text_its_vector(memos, openai):
    # Each failure is followed by a harmless probe that succeeds, which points at the text.
    for request in (1, 3, 5, 7):
        openai.fail(openai.outage(), request)
    memos.add("A lighthouse.")
    assert memos.status(wait=30_000)["freshness"]["fresh"]


def test_a_switch_of_model_ends_even_if_the_worker_that_completed_it_died(memos, openai):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    memos.api.set_model("openai:other@384", "knowledge")
    queue = TextQueue(Rpc.as_service(memos.api.settings), "knowledge")
    queue.store("openai:other@384", queue.claim("openai:other@384", 1, None), [[1.0] * 384], 1)
    memos.database.execute("select groundwell.tidy()")
    assert (
        memos.database.value("select index_status('knowledge', '1') ->> 'model'")
        == "openai:other@384"
    )


def test_no_text_is_claimed_while_another_worker_is_recording_a_back_off(memos, openai):
    memos.api.stop_functions()
    memos.add("A lighthouse.")
    documents = new_worker(memos.api)
    documents.commit(result_of(claim(documents)[0], memos.api))
    texts, other = TextQueue(documents.rpc, "knowledge"), memos.database.connect()
    with ThreadPoolExecutor() as pool, other.transaction():
        back_off = "select groundwell_release_texts(gen_random_uuid(), %s, 'No credit.', 600)"
        other.execute(back_off, [openai.spec])
        claimed = pool.submit(texts.claim, openai.spec, 1, None)
        wait_for(
            lambda: (
                claimed.done() or memos.database.rows("select 1 from pg_locks where not granted")
            )
        )
    assert claimed.result() == []


def test_a_documents_weights_do_not_depend_on_the_order_of_its_chunks_on_disk(memos):
    memos.add("".join(f"# Part {n}\n\nTide {'and harbour wall ' * n}.\n\n" for n in range(1, 40)))
    memos.api.wait_until_idle()
    memos.database.execute(
        "select groundwell.add_document_terms(array_agg(id)) from groundwell.documents"
    )
    weights = "select body::text from groundwell.document_terms"
    before = memos.database.value(weights)
    with memos.database.connection.transaction():
        memos.database.execute(
            """set local enable_indexscan = off;
            with taken as (delete from groundwell.chunks returning *)
            insert into groundwell.chunks select * from taken order by ordinal desc;
            delete from groundwell.document_terms;
            select groundwell.add_document_terms(array_agg(id)) from groundwell.documents"""
        )
    assert memos.database.value(weights) == before
