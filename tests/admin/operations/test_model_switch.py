"""`model switch`, from Gemini at 768 dimensions to OpenAI at 256."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundwell.engine.indexing.progress import Counts, Deadline
from groundwell.engine.indexing.vectors import TextEmbedder
from groundwell.engine.store.rpc import Rpc
from groundwell.engine.store.text_queue import TextQueue
from groundwell.tokens import estimate_tokens
from tests.support.api import wait_for
from tests.support.commands import embedded_shell, hosted_shell

NEW = "openai:text-embedding-3-small@256"
SWITCH = f"model switch {NEW} --collection knowledge"
BODIES = [
    "The lighthouse keeper trims the lamp.",
    "A sour batch of apples went to the cider press.",
    "The sour cherries ripen in July.",
    "Ferries leave the harbour at dawn.",
]


@pytest.fixture
def shell(memos, gemini, openai):
    keys = gemini.settings | openai.settings
    memos.api.configure(**keys)
    memos.api.set_model(gemini.spec, "knowledge")
    for body in BODIES:
        memos.add(body)
    memos.api.wait_until_idle()
    return hosted_shell(memos.api).with_settings(**keys)


def status(memos):
    query = "select * from groundwell.collection_status where name = 'knowledge'"
    return memos.database.rows(query)[0]


def widths_after_pruning(memos):
    memos.database.execute("update groundwell.scopes set prune_at = prune_at - interval '1 minute'")
    memos.database.execute("select groundwell.tidy()")
    return memos.database.column("select distinct vector_dims(embedding) from groundwell.vectors")


def test_through_a_switch_with_writes_no_search_fails_is_empty_or_mixes_models(
    memos, shell, gemini, openai
):
    done, answers = threading.Event(), []

    def write():
        for number in itertools.count():
            memos.edit(memos.add(f"Draft {number} of a report."), f"Final report {number}.")
            if done.wait(0.3):
                return

    def search():
        while not done.wait(0.05):
            answers.append(memos.search("lighthouse keeper lamp", mode="vector", wait=0))

    def let_searches_run(*running):
        wanted = len(answers) + 3
        wait_for(lambda: len(answers) >= wanted or any(each.done() for each in running))

    filling = openai.hold("cider")
    with ThreadPoolExecutor() as pool:
        writer, searcher = pool.submit(write), pool.submit(search)
        try:
            switching = pool.submit(shell.json, f"{SWITCH} --yes")
            assert filling.arrived.wait(60)
            let_searches_run(searcher)
            assert (status(memos)["model"], status(memos)["next_model"]) == (gemini.spec, NEW)
            # This query is embedded by the old model, and ranked after the new one has taken over.
            straddling = gemini.hold("query: harbour ferries")
            late = pool.submit(memos.search, "harbour ferries", mode="vector", wait=0)
            assert straddling.arrived.wait(60)
            filling.release()
            wait_for(lambda: status(memos)["model"] == NEW)
            straddling.release()
            answers_so_far = len(answers)
            let_searches_run(searcher)
        finally:
            done.set()
        writer.result(), searcher.result()
        assert switching.result()["collections"][0]["model"] == NEW

    assert 0 < answers_so_far < len(answers)
    assert {answer["hits"][0]["text"] for answer in answers} == {BODIES[0]}
    assert late.result()["hits"][0]["text"] == BODIES[3]
    assert not any(answer["freshness"]["degraded"] for answer in [*answers, late.result()])
    memos.api.wait_until_idle()
    assert widths_after_pruning(memos) == [256]
    assert memos.count("vectors") == memos.count("chunks")


def test_a_search_that_straddles_a_switch_is_not_fresh_without_the_newest_vectors(
    memos, shell, gemini
):
    memos.api.configure(query_timeout_seconds=60)
    straddling = gemini.hold("query: quince")
    with ThreadPoolExecutor() as pool:
        late = pool.submit(memos.search, "quince", mode="vector", wait=0)
        assert straddling.arrived.wait(60)
        memos.api.set_model(NEW, "knowledge")
        wait_for(lambda: status(memos)["model"] == NEW)
        memos.add("Quince jelly.")
        memos.api.wait_until_idle()
        straddling.release()
    assert "Quince jelly." not in [hit["text"] for hit in late.result()["hits"]]
    freshness = late.result()["freshness"]
    assert freshness["fresh"] is False
    assert "model changed during this search" in freshness["degraded"]


def test_the_estimate_comes_first_and_nothing_changes_without_consent_or_an_answer(
    memos, shell, gemini, openai
):
    tokens = sum(map(estimate_tokens, gemini.embedded))
    assert f"4 texts to embed, about {tokens} tokens" in shell.run(f"{SWITCH} --dry-run")
    assert not openai.requests
    assert "--yes" in shell.error(SWITCH)["hint"]
    openai.width = 100
    assert "100 dimensions, not 256" in shell.error(f"{SWITCH} --yes")["message"]
    assert "local model" in shell.error("model switch local --yes")["message"]
    assert (status(memos)["model"], status(memos)["next_model"]) == (gemini.spec, None)


def test_a_switch_that_is_held_up_says_why_and_running_it_again_resumes(memos, shell, openai):
    openai.fail(openai.no_credit())
    assert "billing" in shell.error(f"{SWITCH} --yes --no-check")["message"]
    assert f"Switching knowledge to {NEW}: 4 to embed" in shell.run("status")
    assert memos.search("lighthouse")["freshness"]["fresh"]
    openai.recover()
    assert f"knowledge: {NEW} is serving." in shell.run(SWITCH)


def test_a_model_that_refuses_many_texts_takes_over_only_if_that_is_accepted(
    memos, shell, gemini, openai
):
    openai.refuse("sour")
    assert "refused 2 texts" in shell.error(f"{SWITCH} --yes")["message"]
    memos.database.execute("select groundwell.sweep()")
    assert status(memos)["model"] == gemini.spec
    assert "is serving. It refused 2 texts." in shell.run(f"{SWITCH} --accept-refusals")


def test_cancelling_leaves_no_job_and_frees_what_was_embedded(memos, shell, gemini, openai):
    openai.refuse("sour")
    shell.error(f"{SWITCH} --yes")
    assert shell.json("model cancel") == {"cancelled": {"knowledge": NEW}}
    assert (status(memos)["model"], memos.count("embedding_jobs")) == (gemini.spec, 0)
    assert widths_after_pruning(memos) == [768]
    assert shell.run("model cancel") == "No switch is under way.\n"


def test_the_sweep_completes_a_switch_whose_last_worker_died(memos, shell, gemini):
    api = memos.api
    api.stop_functions()
    shell.run(f"{SWITCH} --yes --no-wait")
    queue = TextQueue(Rpc.as_service(api.settings), "knowledge")
    assert TextEmbedder(queue, api.settings, Counts()).step(Deadline(60)).worked
    assert (status(memos)["model"], memos.count("embedding_jobs")) == (gemini.spec, 0)
    api.database.execute("select groundwell.sweep()")
    assert status(memos)["model"] == NEW


def test_the_embedded_stack_keeps_a_switch_over_a_restart_and_passes_doctor(openai):
    with embedded_shell(embedding_model="none") as shell:
        shell.with_settings(**openai.settings).run("up")
        # The key that the stack was given earlier is the one that is tried.
        shell.run(f"model switch {NEW} --yes")
        shell.run("down")
        restarted = shell.with_settings(**openai.settings)
        assert restarted.json("doctor")["ok"]
        assert [each["model"] for each in restarted.json("status")["collections"]] == [NEW, NEW]
