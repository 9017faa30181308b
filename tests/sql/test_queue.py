"""Nothing is lost or stale, whatever happens to the functions."""

import threading

import pytest

from groundwell.engine.indexing import content, parts
from groundwell.text.chunking.pieces import CHUNKER_VERSIONS
from tests.support.api import wait_for
from tests.support.workers import claim, new_worker, result_of

MANY = "insert into memos (client_no, body) select %s, 'entry ' || n from generate_series(1, %s) n"


def expire_leases(memos):
    memos.database.execute("update groundwell.jobs set due_at = now()")


def test_with_the_functions_stopped_writes_succeed_and_old_text_is_withheld(memos):
    number = memos.add("The fee is 9000.", "Fees")
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    memos.edit(number, "The fee is 7500.")
    memos.add("Another fee.", "More")

    for _ in ("in the change log", "as jobs"):
        assert memos.database.rows("select * from match_hybrid('knowledge', '1', 'fee')") == []
        assert memos.database.rows("select * from compass_knowledge") == []
        status = memos.database.value("select index_status('knowledge', '1')")
        assert (status["fresh"], status["pending"], status["indexed"]) == (False, 2, 0)
        assert [(d["path"], d["state"]) for d in status["documents"]] == [
            ("Fees", "pending"),
            ("More", "pending"),
        ]
        memos.database.execute("select groundwell.sweep()")

    memos.api.resume_functions()
    assert sorted(memos.texts("fee")) == ["Another fee.", "The fee is 7500."]


def test_ten_thousand_rows_written_during_an_outage_are_all_indexed_after_it(memos):
    memos.api.stop_functions()
    memos.database.execute(MANY, [1, 10_000])
    memos.api.resume_functions()
    memos.api.wait_until_idle(timeout=200)
    status = memos.status()
    assert (status["indexed"], status["freshness"]["fresh"]) == (10_000, True)
    assert memos.texts("entry 9876")[0] == "entry 9876"


def test_a_burst_of_writes_sends_one_wake_up_and_it_holds_no_secret(memos):
    memos.api.stop_functions()
    memos.api.stop_waking()
    memos.database.execute("delete from net.http_request_queue")
    # An earlier wake-up may be too recent to allow another.
    memos.database.execute("select setval('groundwell.knowledge_wake_clock', 1)")
    with memos.database.connection.transaction():
        for _ in range(200):
            memos.add("private words")
        queued = str(memos.database.rows("select * from net.http_request_queue"))
    assert memos.database.value("select count(*) from net.http_request_queue") == 1
    secret = memos.database.value("select decrypted_secret from vault.decrypted_secrets")
    assert "X-Groundwell-Signature" in queued
    assert secret not in queued
    assert "private" not in queued


def test_a_failing_wake_up_never_fails_the_write(memos):
    # A worker would move the row between the three counts.
    memos.api.stop_functions()
    memos.database.as_superuser().execute("alter schema net rename to gone")
    memos.add("A lighthouse.")
    assert memos.count("changes") + memos.count("jobs") + memos.count("documents") == 1
    memos.api.resume_functions(sweep=False)
    assert memos.status()["freshness"]["degraded"] is None
    memos.database.as_superuser().execute("alter schema gone rename to net")


@pytest.mark.parametrize("drained", [False, True])
def test_a_worker_that_read_before_an_edit_cannot_publish_the_old_text(memos, drained):
    memos.api.stop_functions()
    number = memos.add("old lighthouse")
    slow = new_worker(memos.api)
    (job,) = claim(slow)
    memos.edit(number, "new lighthouse")
    if drained:
        memos.database.execute("select groundwell.sweep()")
    assert bool(slow.commit(result_of(job, memos.api))) is not drained
    assert memos.database.rows("select * from compass_knowledge") == []
    memos.api.resume_functions()
    assert memos.texts("lighthouse") == ["new lighthouse"]


def test_a_lease_keeps_others_away_until_it_expires_and_then_its_holder_loses(memos):
    memos.api.stop_functions()
    memos.add("A lighthouse.")
    first, second = new_worker(memos.api), new_worker(memos.api)
    (expired,) = claim(first)
    assert claim(second) == []
    expire_leases(memos)
    (current,) = claim(second)
    assert first.commit(result_of(expired, memos.api)) == set()
    assert second.commit(result_of(current, memos.api)) == {current.version}


def test_a_document_that_kills_every_worker_fails_alone(memos):
    memos.api.stop_functions()
    memos.add("poison", "Poison")
    for _ in range(4):
        assert len(claim(new_worker(memos.api))) == 1
        expire_leases(memos)
    memos.add("A lighthouse.")
    memos.api.resume_functions()
    assert memos.texts("lighthouse") == ["A lighthouse."]
    (failed,) = memos.status()["documents"]
    assert (failed["path"], failed["state"]) == ("Poison", "failed")
    assert "stopped each time" in failed["reason"]


def test_a_document_that_always_fails_is_tried_four_times_and_retry_requeues_it(memos, monkeypatch):
    attempts, chunk = [], content.RowChunker.chunk

    def chunk_or_fail(self, row):
        if row.title == "Odd":
            attempts.append(row)
            raise RuntimeError(f"surprise {len(attempts)}")
        return chunk(self, row)

    def skip_the_pause():
        memos.database.execute("update groundwell.jobs set due_at = now() where lease is null")
        memos.database.execute("select groundwell.sweep()")
        return not memos.count("jobs")

    monkeypatch.setattr(content.RowChunker, "chunk", chunk_or_fail)
    memos.add("odd lighthouse", "Odd")
    memos.add("plain lighthouse")
    wait_for(skip_the_pause)
    reply = memos.search("lighthouse")
    assert [hit["text"] for hit in reply["hits"]] == ["plain lighthouse"]
    assert (reply["freshness"]["failed"], reply["freshness"]["fresh"]) == (1, False)
    assert memos.status()["documents"][0]["reason"] == "RuntimeError: surprise 4"

    monkeypatch.undo()
    assert memos.database.value("select groundwell.retry('knowledge')") == 1
    assert len(memos.texts("lighthouse")) == 2


def test_a_large_document_is_withheld_until_its_last_part(memos, monkeypatch):
    monkeypatch.setattr(parts, "_CHUNKS_PER_PART", 2)
    memos.api.stop_functions()
    text = "".join(f"Paragraph {n} about a lighthouse. {'Filler. ' * 50}\n\n" for n in range(8))
    memos.add(text)
    queue = new_worker(memos.api)
    (job,) = claim(queue)
    *early, last = result_of(job, memos.api)
    assert len(early) >= 2
    for part in [*early, early[-1]]:
        queue.commit([part])
        assert memos.database.rows("select * from compass_knowledge") == []
    queue.commit([last])
    assert "".join(memos.database.column("select content from compass_knowledge")) == text


def test_one_tenants_import_does_not_starve_anothers_edit(memos):
    memos.api.stop_functions()
    memos.database.execute(MANY, [1, 1000])
    claim(new_worker(memos.api))
    memos.add("urgent", client=2)
    assert "urgent" in [job.row.content for job in claim(new_worker(memos.api))]


def test_a_worker_stops_at_its_deadline_and_wakes_another(memos):
    memos.api.stop_functions()
    memos.api.configure(worker_deadline_seconds=0.001)
    memos.api.stop_waking()
    memos.database.execute(MANY, [1, 4])
    memos.database.execute("delete from net.http_request_queue")
    memos.database.execute("select setval('groundwell.knowledge_help_clock', 1)")
    memos.api.resume_functions(sweep=False)
    assert memos.api.post("knowledge-ingest", {}).json()["indexed"] == 1
    # With no sweep, only each worker's call for the next can index the other three.
    memos.api.resume_waking()
    memos.api.wait_until_idle()


def test_the_apps_writes_do_not_wait_for_a_commit_in_progress(memos):
    memos.api.stop_functions()
    number = memos.add("first")
    memos.database.execute("select groundwell.sweep()")
    worker = memos.database.connect()
    with worker.transaction():
        worker.execute("select groundwell.lock_queue(); select from groundwell.jobs for update")
        memos.database.execute("set lock_timeout = '100ms'")
        memos.edit(number, "second")
        memos.database.execute("delete from memos")
    assert memos.count("changes") == 2


def test_a_worker_gives_way_to_the_apps_ddl(memos):
    memos.api.stop_functions()
    memos.add("A lighthouse.")
    app = memos.database.connect()
    with app.transaction():
        app.execute("lock table memos")
        assert claim(new_worker(memos.api)) == []
    memos.api.resume_functions(sweep=False)
    memos.api.post("knowledge-ingest", {})
    assert memos.texts("lighthouse") == ["A lighthouse."]


def test_wait_ms_covers_earlier_writes_and_not_later_ones(memos, openai):
    first, later = openai.hold("first"), openai.hold("later")
    memos.add("first lighthouse")
    assert first.arrived.wait(20)
    replies = []
    waiter = threading.Thread(target=lambda: replies.append(memos.search("lighthouse")))
    waiter.start()
    waiter.join(1.5)
    assert waiter.is_alive()
    memos.add("later harbour")
    assert later.arrived.wait(20)
    first.release()
    waiter.join(10)
    assert replies[0]["hits"][0]["text"] == "first lighthouse"
    assert replies[0]["freshness"]["unembedded"] == 1


def test_a_new_chunker_indexes_again_while_the_old_chunks_serve(memos, monkeypatch):
    memos.add("A lighthouse.")
    memos.api.wait_until_idle()
    memos.api.stop_functions()
    queue = new_worker(memos.api)
    monkeypatch.setitem(CHUNKER_VERSIONS, "code", CHUNKER_VERSIONS["code"] + 1)
    assert claim(queue) == []
    monkeypatch.setitem(CHUNKER_VERSIONS, "knowledge", CHUNKER_VERSIONS["knowledge"] + 1)
    assert len(claim(queue)) == 1
    assert memos.database.column("select content from compass_knowledge") == ["A lighthouse."]
    queue.release()
    memos.api.resume_functions()
    memos.api.wait_until_idle()
    stored = memos.database.value("select chunker_version from groundwell.documents")
    assert stored == CHUNKER_VERSIONS["knowledge"]


def test_a_document_over_the_size_limit_fails_with_the_limits_name_and_value(memos):
    memos.api.configure(max_document_bytes=20)
    memos.add("x" * 21)
    memos.add("a lighthouse of 20 b")
    assert memos.texts("lighthouse") == ["a lighthouse of 20 b"]
    (failed,) = memos.status()["documents"]
    assert "limit of 20 (GROUNDWELL_MAX_DOCUMENT_BYTES)" in failed["reason"]
