"""Per-minute limits. Each minute has a new worker, so what is learnt must be in the database."""

import pytest

from groundwell.engine.indexing.progress import Counts, Deadline
from groundwell.engine.indexing.vectors import TextEmbedder
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.text_queue import TextQueue
from tests.support.providers import Quota
from tests.support.workers import claim, new_worker, result_of

# About 100 tokens each.
ADD = """insert into memos (client_no, body)
select 1, gen_random_uuid() || repeat(' lighthouse', 33) from generate_series(1, %s)"""


@pytest.fixture
def memos(memos):
    memos.api.stop_functions()
    return memos


def add(memos, count):
    memos.database.execute(ADD, [count])
    queue = new_worker(memos.api)
    queue.commit([part for job in claim(queue) for part in result_of(job, memos.api)])


def work_until_refused(memos):
    queue = TextQueue(Rpc.as_service(memos.api.settings), "knowledge")
    while TextEmbedder(queue, memos.api.settings, Counts()).step(Deadline(0)).worked:
        pass


def end_backoff(memos):
    memos.database.execute("update groundwell.models set retry_at = now()")


def work_for(memos, provider, minutes):
    for _ in range(minutes):
        provider.quota.start_minute()
        end_backoff(memos)
        work_until_refused(memos)


def batch_sizes(provider):
    return [len(sent.texts) for sent in provider.requests]


@pytest.mark.parametrize("limit", [{"tokens": 1500}, {"texts": 15}])
def test_a_batch_above_a_per_minute_limit_shrinks_until_it_fits(memos, provider, limit):
    provider.quota = Quota(**limit)
    add(memos, 40)
    work_for(memos, provider, minutes=8)
    assert len(provider.embedded) == memos.count("vectors") == 40


def test_a_batch_shrinks_once_it_has_been_refused_for_a_minute_with_no_wait_named(memos, gemini):
    gemini.fail(gemini.error(429, "Resource has been exhausted."))
    add(memos, 8)
    work_for(memos, gemini, minutes=8)
    assert batch_sizes(gemini) == [8] * 7 + [4]


def test_a_limit_that_waiting_cures_does_not_shrink_batches(memos, gemini):
    for request in (1, 3):
        gemini.fail(gemini.rate_limit(wait=30), request=request)
    for _ in range(2):
        add(memos, 8)
        work_for(memos, gemini, minutes=2)
    assert batch_sizes(gemini) == [8] * 4


def test_workers_that_are_refused_together_do_not_shrink_batches(memos, gemini):
    add(memos, 8)
    queue = TextQueue(Rpc.as_service(memos.api.settings), "knowledge")
    for _ in range(3):
        queue.shrink_batches(gemini.spec, 8, after_failures=1)
        queue.back_off(gemini.spec, "Rate limited.", 30)
    work_for(memos, gemini, minutes=1)
    assert batch_sizes(gemini) == [8]


def test_batches_grow_again_when_the_limit_is_lifted(memos, gemini):
    gemini.quota = Quota(texts=0)
    add(memos, 40)
    work_for(memos, gemini, minutes=8)
    assert batch_sizes(gemini) == [40, 40, 20, 10, 5, 2, 1, 1]
    gemini.reset()
    work_for(memos, gemini, minutes=1)
    assert batch_sizes(gemini)[:8] == [1, 2, 3, 4, 5, 6, 7, 8]


def test_one_text_above_the_limit_fails_alone_and_names_the_limit(memos, openai):
    openai.quota = Quota(tokens=80)
    add(memos, 1)
    memos.add("A harbour.")
    add(memos, 0)
    work_for(memos, openai, minutes=2)
    assert memos.count("vectors") == 1
    (failed,) = memos.database.value("select index_status('knowledge', '1')")["documents"]
    assert failed["state"] == "failed"
    assert "tokens a minute" in failed["reason"]
