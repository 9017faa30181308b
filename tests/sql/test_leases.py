"""A worker keeps its lease for as long as it is at work."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from groundwell.engine.indexing import content, heartbeat, worker
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.text_queue import TextQueue
from groundwell.errors import UnavailableError
from tests.support.api import wait_for
from tests.support.workers import claim, new_worker


@pytest.fixture
def start_worker(memos, monkeypatch):
    monkeypatch.setattr(heartbeat, "_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(worker, "_LINGER_SECONDS", 0)
    memos.api.stop_functions()
    memos.add("A lighthouse.")
    with ThreadPoolExecutor() as pool:
        yield lambda: pool.submit(worker.Worker("knowledge", memos.api.settings).run)


def outlast_lease(memos, table):
    memos.database.execute(f"update groundwell.{table} set due_at = now()")
    renewed = f"select due_at > now() + interval '2 minutes' from groundwell.{table}"
    wait_for(lambda: memos.database.value(renewed), timeout=5)


def test_a_read_that_outlasts_the_lease_keeps_its_commit(memos, start_worker, monkeypatch):
    reading, finish, chunk = threading.Event(), threading.Event(), content.RowChunker.chunk

    def slow_chunk(self, row):
        reading.set()
        finish.wait(10)
        return chunk(self, row)

    monkeypatch.setattr(content.RowChunker, "chunk", slow_chunk)
    run = start_worker()
    assert reading.wait(20)
    outlast_lease(memos, "jobs")
    assert claim(new_worker(memos.api)) == []
    finish.set()
    assert (run.result().indexed, run.result().superseded) == (1, 0)


def test_an_embedding_call_that_outlasts_the_lease_is_not_repeated(memos, openai, start_worker):
    hold = openai.hold()
    run = start_worker()
    assert hold.arrived.wait(20)
    outlast_lease(memos, "embedding_jobs")
    other = TextQueue(Rpc.as_service(memos.api.settings), "knowledge")
    assert other.claim(openai.spec, 10, None) == []
    hold.release()
    assert run.result().embedded == 1


def test_renewing_leaves_alone_a_job_that_another_worker_has_taken(memos):
    memos.api.stop_functions()
    memos.add("A lighthouse.")
    first, second = new_worker(memos.api), new_worker(memos.api)
    for queue in (first, second):
        assert len(claim(queue)) == 1
        memos.database.execute("update groundwell.jobs set due_at = now()")
    first.renew_lease()
    assert len(claim(new_worker(memos.api))) == 1


def test_the_heartbeat_outlives_a_failed_renewal_and_stops_for_a_worker_that_hangs(monkeypatch):
    monkeypatch.setattr(heartbeat, "_INTERVAL_SECONDS", 0.001)
    threads, deadline = [], SimpleNamespace(passed=False)

    def renew():
        threads.append(threading.current_thread())
        deadline.passed = len(threads) == 3
        raise UnavailableError("The database is restarting.")

    with heartbeat.heartbeat(renew, deadline):
        wait_for(lambda: threads and not threads[0].is_alive(), timeout=5)
    assert len(threads) == 3
