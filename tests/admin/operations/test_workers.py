"""A backlog brings more workers, with no sweep to help."""

import itertools
import threading
from collections import Counter
from uuid import uuid4

from groundwell.engine.models.local import LocalEmbedder
from tests.support.api import wait_for
from tests.support.memos import TABLE, WATCH

# Enough texts for four batches, each of which is one request to OpenAI.
TEXTS = 1600
IMPORT = """
insert into memos (client_no, body) select %s, 'Entry ' || n from generate_series(1, %s) n
"""


def test_a_backlog_is_embedded_by_four_workers_at_once_and_no_text_twice(memos, openai):
    api = memos.api
    api.configure(**openai.settings)
    api.database.execute(IMPORT, [1, TEXTS])
    api.wait_until_idle(timeout=180)
    api.stop_functions()
    api.stop_waking()
    api.database.execute("delete from net.http_request_queue")
    api.database.execute("update groundwell.collections set max_workers = 4")
    # Reset the throttle on waking more workers, which the import has just used.
    api.database.execute("select setval('groundwell.knowledge_help_clock', 1)")
    api.resume_functions(sweep=False)
    api.resume_waking()

    holds = [openai.hold("Entry") for _ in range(4)]
    # This sends one wake-up, so any further worker must have been woken by the first.
    api.set_model("openai:text-embedding-3-small@8", "knowledge")
    wait_for(lambda: all(hold.arrived.is_set() for hold in holds))
    assert not openai.embedded
    openai.recover()
    api.wait_until_idle()
    assert Counter(Counter(openai.embedded).values()) == {1: TEXTS}


def test_a_local_model_has_its_next_batch_before_it_finishes_one(memos, monkeypatch):
    turns, side_by_side = itertools.count(), threading.Barrier(2, timeout=20)

    def embed_documents(self, texts):
        # Let the first batch through. Hold the next two until both have arrived, to prove that they
        # overlap.
        if next(turns) in (1, 2):
            side_by_side.wait()
        return [[1.0, 0.0]] * len(texts)

    monkeypatch.setattr(LocalEmbedder, "embed_documents", embed_documents)
    monkeypatch.setattr(LocalEmbedder, "lease_size", 4)
    api = memos.api
    api.database.drop_stored_queries()
    api.database.execute(IMPORT, [1, 20])
    api.wait_until_idle()
    api.stop_functions()
    api.resume_functions(sweep=False)
    api.set_model("local:/models/example@2", "knowledge")
    api.wait_until_idle()
    assert not side_by_side.broken
    assert memos.count("vectors") == 20


def test_wake_ups_grow_with_the_backlog_up_to_the_cap(database):
    def wake_ups(statement, *parameters):
        database.execute("delete from net.http_request_queue")
        database.execute(statement, parameters or None)
        return database.value("select count(*) from net.http_request_queue")

    def claim():
        call = """select groundwell_claim_documents('knowledge', %s, 60, 0, 10, 1000000, 1000000,
        groundwell.schema_version())"""
        return wake_ups(call, uuid4())

    database.execute(f"{TABLE}; {WATCH}; select groundwell.set_signing_secret('secret')")
    # No stand-in for pg_net runs here, so nothing is sent.
    database.execute("select groundwell.set_worker_url('knowledge', 'http://indexer.invalid')")
    database.execute("update groundwell.collections set max_workers = 6")
    assert wake_ups("select groundwell.sweep()") == 0
    database.execute(IMPORT, [1, 50])
    assert (wake_ups("select groundwell.sweep()"), claim()) == (1, 0)
    database.execute(IMPORT, [1, 300])
    assert wake_ups("select groundwell.sweep()") == 2
    database.execute(IMPORT, [1, 2000])
    # Two workers hold leases, so four more are woken, and only once.
    assert (claim(), claim()) == (4, 0)


def test_one_tenants_texts_do_not_wait_behind_anothers_import(memos, openai):
    api = memos.api
    api.configure(**openai.settings)
    api.set_model("openai:text-embedding-3-small@8")
    openai.fail(openai.no_credit())
    api.database.execute(IMPORT, [1, 60])
    api.wait_until_idle(embeddings=False)
    memos.add("An urgent edit.", client=2)
    api.wait_until_idle(embeddings=False)
    api.stop_functions()
    api.database.execute("update groundwell.models set retry_at = now()")
    claim = "select groundwell_claim_texts('knowledge', spec, %s, 60, 3) from groundwell.models"
    assert any("urgent" in each["text"] for each in api.database.value(claim, [uuid4()]))
